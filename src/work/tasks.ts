/** The messages between the queue and a worker, on either backend. */
import type { DetailOptions } from '../hits/describe.js';
import type { FollowRequest, FollowResult } from '../hits/follow.js';
import type { HitTable } from '../hits/hit-table.js';
import type { PieceResult } from '../hits/resolve.js';
import type { Source } from '../inputs/source.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { Tuning } from './tuning.js';

/** A range of one input. It owns the matches that start in it, wherever they end. */
export interface Piece {
  readonly inputName: string;
  readonly source: Source;
  readonly start: number;
  readonly end: number;
  /** How far `source` reaches, and whether the input ends there. */
  readonly readableEnd: number;
  readonly isFinal: boolean;
}

/** Finds the provisional hits of some pieces. */
export interface BatchTask {
  readonly kind: 'batch';
  readonly pieces: readonly Piece[];
  /** Without it, hits are only spans. */
  readonly detail: DetailOptions | undefined;
  readonly tuning: Tuning;
}

/** Runs one rule through a piece in sequence, as far beyond it as its matches need. */
export interface FollowTask {
  readonly kind: 'follow';
  readonly piece: Piece;
  readonly detail: DetailOptions | undefined;
  readonly request: FollowRequest;
}

export const STAGES = ['queued', 'read', 'upload', 'device', 'resolve'] as const;

export interface Measures {
  frontier: number;
  survivors: number;
  /** How often work ran again because something was too small. */
  requeues: number;
  ms: Record<(typeof STAGES)[number], number>;
}

export function noMeasures(): Measures {
  return { frontier: 0, survivors: 0, requeues: 0, ms: { queued: 0, read: 0, upload: 0, device: 0, resolve: 0 } };
}

export interface Unreadable {
  readonly fault: string;
}

/** The batch had about `excess` times too many candidates, and must be cut smaller. */
export interface Crowded {
  readonly excess: number;
}

export interface Outcomes {
  batch: { readonly hits: HitTable; readonly pieces: readonly (PieceResult | Unreadable)[] } | Crowded;
  follow: FollowResult | Unreadable;
}

export type Task = BatchTask | FollowTask;

export interface Done<T extends Task = Task> {
  readonly outcome: Outcomes[T['kind']];
  readonly measures: Measures;
}

export interface TaskMessage {
  readonly task: Task;
  /** The whole set the first time, and its digest after that. */
  readonly set: RuleSet | string;
  /** The digests of sets that the worker should forget. */
  readonly forget: readonly string[];
}

export interface DeviceInfo {
  readonly name: string;
  readonly isSoftware: boolean;
}

export type WorkerMessage = { ready: DeviceInfo } | { done: Done } | { failed: string };

/** The queue's end of a worker. */
export interface WorkerLink {
  send(message: TaskMessage): void;
  kill(): void;
}

export interface WorkerEvents {
  onMessage(message: WorkerMessage): void;
  /** Called once. */
  onExit(reason: string): void;
}

export type StartWorker = (spoolFd: number, events: WorkerEvents) => WorkerLink;
