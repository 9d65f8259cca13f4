/** What is kept about a job. These types are stored as JSON, so changing one needs a migration. */
import type { Hints, Priority } from '../../dispatch/hints.js';
import type { Origin, Sender } from '../../dispatch/origin.js';
import type { S3Object } from '../../inputs/s3/client.js';
import type { Selection } from '../../inputs/selection.js';
import type { CapUse } from '../../protocol/render.js';
import type { ArchiveFormat } from '../../protocol/signatures.js';
import type { Skip } from '../../protocol/skip.js';
import type { Summary, Totals } from '../../protocol/summary.js';
import type { ScanOptions } from '../../scan/options.js';
import type { ResumePoint } from '../../scan/position.js';

export const JOB_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Where the store put an uploaded input. */
export interface ContentRef {
  readonly file: string;
  readonly start: number;
  readonly length: number;
  /** Of an upload to a dataset, unless an earlier release stored it. */
  readonly sha256?: string;
}

/** A `path` or `s3` is as the caller gave it, and is checked against the roots or buckets again at each run. */
export type JobInput = { readonly name: string } & (
  | { readonly path: string }
  | { readonly s3: string }
  | { readonly content: ContentRef }
  | { readonly dataset: DatasetPin; readonly where?: Selection | undefined }
  | { readonly skip: Omit<Skip, 'input'> }
);

export type Labels = Readonly<Record<string, string>>;

export const INPUT_SOURCES = ['upload', 'path', 's3', 'dataset'] as const;

/** The first of a job's inputs and of its own rules. It outlasts both. */
export interface JobOutline {
  inputs: { source: (typeof INPUT_SOURCES)[number]; name: string }[];
  inputCount: number;
  rules?: { id: string; regex?: string }[];
  ruleCount?: number;
  extends?: string[];
}

/** Stands for a request with an `Idempotency-Key`. It is stored in one step with what the request made. */
export interface Receipt {
  /** A hash of the key and of whose it is. */
  readonly key: string;
  /** Of all that was asked. */
  readonly digest: string;
}

export interface JobSpec {
  /** Stands for the API key that made the job, or for its scope. */
  readonly owner?: string | undefined;
  /** Of the request that made it. */
  readonly origin?: Origin | undefined;
  readonly labels?: Labels | undefined;
  readonly receipt?: Receipt | undefined;
  readonly ruleset: string;
  readonly inputs: readonly JobInput[];
  readonly options: ScanOptions;
  readonly hints: Hints;
  readonly outline?: JobOutline | undefined;
  /** Missing in a job from before rule sets had their own default `decode`. */
  readonly hasSetDefaults?: boolean;
}

export interface JobProgress {
  inputs: number;
  bytes: number;
  hits: number;
}

/** What is fixed when a job is accepted. */
export interface JobHeading {
  readonly owner?: string | undefined;
  readonly sender?: Sender | undefined;
  readonly labels?: Labels | undefined;
  readonly receipt?: Receipt | undefined;
  readonly ruleset: string;
  readonly priority: Priority;
  readonly createdAt: number;
  /** Missing in a job from an earlier release. */
  readonly outline?: JobOutline | undefined;
}

export function headingOf({ owner, origin, labels, receipt, ruleset, options, outline }: JobSpec): JobHeading {
  const { priority = 'normal' } = options;
  return { owner, sender: origin?.sender, labels, receipt, ruleset, priority, createdAt: Date.now(), outline };
}

export interface JobRecord extends JobHeading {
  readonly id: string;
  readonly progress: JobProgress;
  /** Of the last committed hit or skip. The summary has the next. */
  readonly seq: number;
  readonly endedAt?: number;
  readonly summary?: Summary;
  /** It is kept only for the answers that were being sent when it was deleted. */
  readonly isDeleted?: boolean | undefined;
}

/** What a job must have to be listed. */
export interface JobFilter {
  readonly owner?: string | undefined;
  /** All of these. One without a value may have any. */
  readonly labels?: readonly (readonly [name: string, value?: string])[] | undefined;
}

/** A byte of a top-level input. Everything before it has been reported. */
export interface Place {
  readonly index: number;
  /** In a dataset: as in `Input`. */
  readonly part?: number | undefined;
  readonly name: string;
  /** For a file under a root: its real path, and its size and time when it was begun. */
  readonly file?: { readonly path: string; readonly stamp: string };
  /** For an object in S3: the version that was begun. */
  readonly object?: S3Object;
  /** How many top-level inputs the job began before this one. */
  readonly ordinal: number;
  /** In an archive, it runs on through the members and views, each of which adds one more than its length. */
  readonly position: number;
  /** Without it, the input is scanned again from its start, and its first `hitEvents` hits are not stored again. */
  readonly resume?: ResumePoint;
  readonly hitEvents?: number;
  /** The formats that were opened, on which `position` depends. Without it: gzip, zip and tar. */
  readonly formats?: readonly ArchiveFormat[];
}

export interface Checkpoint {
  readonly place: Place;
  /** Up to the place. Skips need only be counted, since they are among the events. */
  readonly totals: Totals;
  /** For a place without `resume`: up to the start of its input. */
  readonly settled?: Totals;
  /** Under `maxHitsPerRule`, how much of it was used up to the same two points. Without it, `hitsByRule` tells. */
  readonly capUsed?: { readonly totals: CapUse; readonly settled?: CapUse };
}

export function progressOf({ inputs, bytes, hits }: Totals): JobProgress {
  return { inputs, bytes, hits };
}

/** Whether a place is further on than another, which may be the very beginning. */
export function isPast(place: Pick<Place, 'ordinal' | 'position'>, other?: typeof place): boolean {
  return !other || (place.ordinal - other.ordinal || place.position - other.position) > 0;
}

/** A dataset as it was at one time: how many parts it had ever been given, and how often some had been removed. */
export interface DatasetPin {
  readonly id: string;
  readonly name: string;
  readonly partCount: number;
  readonly removals?: number;
}

/** A `JobInput` is stored without `type` and `index`. `withType` tells them apart by their fields. */
export type StoredInput = { readonly name: string; readonly index: number } & (
  | { readonly type: 'path'; readonly path: string }
  | { readonly type: 's3'; readonly s3: string }
  | { readonly type: 'content'; readonly content: ContentRef }
  | { readonly type: 'dataset'; readonly dataset: DatasetPin; readonly where?: Selection | undefined }
  | { readonly type: 'skip'; readonly skip: Skip }
);

export function withType(input: JobInput, index: number): StoredInput {
  if ('path' in input) return { type: 'path', index, ...input };
  if ('s3' in input) return { type: 's3', index, ...input };
  if ('content' in input) return { type: 'content', index, ...input };
  if ('dataset' in input) return { type: 'dataset', index, ...input };
  return { type: 'skip', index, name: input.name, skip: { input: input.name, ...input.skip } };
}
