/** The messages between a scan and the thread that renders its results. */
import { MiB } from '../base/limits.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { Severity } from '../rules/rule.js';
import type { FileList } from './file-list.js';
import type { HitTable, RowRange } from './hit-table.js';
import type { Distance } from './piece.js';
import type { RedactPlan, SettledBytes } from './redaction.js';
import type { Encoding } from './signatures.js';
import type { Skip } from './skip.js';
import type { Counts } from './summary.js';

export const MEDIA_TYPES = [
  'application/json',
  'application/sarif+json',
  'application/x-ndjson',
  'text/event-stream',
] as const;

export type MediaType = (typeof MEDIA_TYPES)[number];

/** A document has its hits in order, and is given only for a scan that did not fail. */
export function isDocument(type: MediaType): boolean {
  return type === 'application/json' || type === 'application/sarif+json';
}

export type ArchiveView =
  /** The archive as it came, for `hex` and `bytes` rules only. */
  | { readonly kind: 'packed' }
  /**
   * Its names, comments and other bytes that belong to no member, for the other rules. `segments` has, for each stretch
   * of them, its offset in this view and then that in the archive. That of a document or a self-extractor is all its bytes, and
   * counts as an input.
   */
  | { readonly kind: 'shell'; readonly segments: Float64Array; readonly isDocument: boolean };

export function countsAsInput(view: ArchiveView | undefined): boolean {
  return !view || (view.kind === 'shell' && view.isDocument);
}

/** An input as far as its hits need it. */
export interface NamedInput {
  readonly name: string;
  readonly index: number;
  readonly encoding?: Encoding | undefined;
  readonly view?: ArchiveView | undefined;
}

/** Hits by rule id, after the set's name and a NUL if there are several sets. */
export type CapUse = Record<string, number>;

export interface Caps {
  readonly countOnly?: boolean | undefined;
  readonly countByInput?: boolean | undefined;
  readonly maxHitsPerRule?: number | undefined;
  /** For all rules together. */
  readonly maxHits?: number | undefined;
  /** What earlier scans of the same job have used up. */
  readonly capUsed?: CapUse | undefined;
}

export interface RenderPlan extends Caps {
  readonly mediaType: MediaType;
  /** Stored events need it only for SARIF's descriptions. */
  readonly set: RuleSet | undefined;
  /** Hits must come by input, start and rule, so those behind an open match wait for it. */
  readonly isOrdered?: boolean | undefined;
  /** Fingerprints. */
  readonly ignore?: readonly string[] | undefined;
  readonly revealSecret?: boolean | undefined;
  readonly commit?: string | undefined;
  /** The `seq` of the last event that is already there. */
  readonly seq?: number | undefined;
  /** So many of the first hits are there already too: they are counted, and not written. */
  readonly knownHits?: number | undefined;
  readonly redaction?: RedactPlan | undefined;
}

/** Every hit that is yet to come starts here or later. */
export interface Horizon {
  readonly start: number;
  readonly line: number;
}

export const END_OF_INPUT: Horizon = { start: Infinity, line: Infinity };

/** The items from here to the next of this type are of this input. */
export interface InputItem extends NamedInput {
  readonly type: 'input';
  /** An archive has several views under one name, and only the first of them has hits of that name. */
  readonly isNewlyNamed: boolean;
  /** Hits that start before this were reported before a job was interrupted. */
  readonly reportFrom: number;
}

/** Settled rows of one piece. Where hits are ordered or compared, they must be all of them. */
export interface RowsItem {
  readonly type: 'rows';
  readonly ranges: readonly RowRange[];
  readonly pieceStart: number;
  /** From the input's start to the piece's. */
  readonly base: Distance;
  readonly horizon: Horizon;
  /** For a redaction. */
  readonly bytes?: SettledBytes | undefined;
}

export type RenderItem =
  | InputItem
  | RowsItem
  /** `rows` is as in `FileRows`. */
  | { readonly type: 'files'; readonly list: FileList; readonly table: HitTable; readonly rows: Uint32Array }
  | { readonly type: 'skip'; readonly skip: Skip }
  | { readonly type: 'telemetry'; readonly batch: object }
  /** Whole lines of a job's stored events. In a stream, they are numbered on from `seq`. */
  | { readonly type: 'events'; readonly bytes: Uint8Array; readonly seq: number };

/** A rule that a SARIF document has results of. */
export interface SarifRule {
  readonly id: string;
  readonly description: string | undefined;
  readonly tags: readonly string[] | undefined;
  readonly findsSecrets: boolean;
  /** As the hit has it, since the notes may be those of a later set. */
  readonly severity: Severity | undefined;
  readonly ruleset: string | undefined;
}

export interface KeptHit {
  /** How many hits came before it. */
  readonly order: number;
  /** In `SarifState.rules`. */
  readonly rule: number;
  readonly json: string;
}

/** A SARIF log is written at its end, since only then is it known which hits are the most severe. */
export interface SarifState {
  readonly rules: SarifRule[];
  /** By severity, from the lowest. */
  readonly kept: KeptHit[][];
  /** For so many more hits. */
  room: number;
  /** Of the kept hits' JSON. */
  chars: number;
  /** With those that were not kept. */
  hits: number;
}

/** What it takes to end an answer. */
export interface OutputState {
  /** How many events have been written or, in a document, how many hits. */
  seq: number;
  sarif?: SarifState | undefined;
}

/** How the input in hand can be taken up again after the last piece. */
export interface Rescan {
  /** A scan from here or earlier meets every hit that can bear on those from `reportFrom` on. */
  readonly from: number;
  readonly reportFrom: number;
}

export interface RenderStatus {
  readonly counts: Counts;
  readonly capUsed: CapUse;
  readonly output: OutputState;
  /** How many of them are still to come. */
  readonly knownHits: number;
  /** Nothing while hits with the same start are partly written. */
  readonly rescan: Rescan | undefined;
  /** The time that its thread has spent on it. */
  readonly ms?: number;
}

/** About the size of a chunk. Each costs the HTTP thread as much as sending a quarter of a MiB. */
export const CHUNK_BYTES = 2 * MiB;

export interface Chunk {
  readonly bytes: Uint8Array;
  /** As in `OutputState`, after these bytes. */
  readonly seq: number;
  /** The items give more, which is rendered only when it is asked for. */
  readonly hasMore: boolean;
  /** `maxHits` has left a hit out. */
  readonly isFull: boolean;
  /** In a redaction: how much of the input in hand is not read again, or why it cannot be read. */
  readonly writtenTo?: number;
  readonly unreadable?: Pick<Skip, 'input' | 'message'>;
}

export type RenderRequest =
  | { readonly type: 'open'; readonly plan: RenderPlan }
  | {
      readonly type: 'render';
      readonly items: readonly RenderItem[];
      readonly seq: number;
      readonly likelyBytes: number;
    }
  | { readonly type: 'more' }
  | { readonly type: 'status' }
  | { readonly type: 'close' };

/** `id` stands for one answer that is being rendered. */
export type ToRenderThread = RenderRequest & { readonly id: number };

/** There is one for each `render`, `more` and `status`, in order. */
export type FromRenderThread =
  | { readonly type: 'chunk'; readonly chunk: Chunk }
  | { readonly type: 'status'; readonly status: RenderStatus }
  | { readonly type: 'failed'; readonly reason: string };

/** Whether some hits depend on others, by their lines or secrets too. */
export function comparesHits(set: RuleSet): boolean {
  return set.requirements.size > 0 || set.scopes.some(({ dialect }) => dialect === 'gitleaks');
}
