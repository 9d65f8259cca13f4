/** What the data folder and a cluster both provide. Every call is asynchronous, and a write is durable once it resolves. */
import type { RuleError } from '../../base/errors.js';
import type { Summary } from '../../protocol/summary.js';
import type { RuleFormat } from '../../rules/formats.js';
import type { RuleWarning } from '../../rules/rule.js';
import type { StoredSource } from '../../rules/source.js';
import type { Checkpoint, ContentRef, JobRecord, JobSpec } from './job-record.js';

/** What can be said about a set without compiling it. */
export interface RuleSetInfo {
  name: string;
  digest: string;
  ruleCount: number;
  rejected: RuleError[];
  warnings: RuleWarning[];
  extends?: string[];
  /** Of the file that it was read from, if it was. Earlier releases did not keep it. */
  format?: RuleFormat;
}

export interface NamedSet {
  readonly info: RuleSetInfo;
  /** Of its source. */
  readonly key: string;
}

/** Throws to refuse a change, given the key that the name has just before it. */
export type KeyCheck = (key: string | undefined) => void;

/** A source is kept, under its key, for as long as a named set or an unfinished job uses it. */
export interface RuleSetRecords {
  list(): Promise<NamedSet[]>;
  /** Only where other services change the sets too. */
  current?(name: string): Promise<NamedSet | undefined>;
  /** Returns whether the name is new. */
  put(info: RuleSetInfo, source: StoredSource, check?: KeyCheck): Promise<boolean>;
  delete(name: string, check?: KeyCheck): Promise<void>;
  source(key: string): Promise<StoredSource | undefined>;
}

/** A job that is still arriving. Nobody sees it, and a crash leaves nothing of it. */
export interface JobDraft {
  addContent(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<ContentRef>;
  /** Fails if another job has its receipt's key. */
  accept(spec: JobSpec): Promise<JobRecord>;
  discard(): Promise<void>;
}

export interface ResultWriter {
  /** Of the last event that is staged or committed. */
  readonly seq: number;
  /** The events that earlier runs committed. */
  committed(): AsyncIterable<Buffer>;
  /** Holds lines that go on from `seq` for the next commit; until then no reader sees them. It may `free` them. */
  stage(lines: Buffer): Promise<void>;
  /**
   * Publishes what is staged as the results of the range that ends at the checkpoint's place. If a commit has
   * reached that place already, it is dropped instead, so work that ran twice is reported once.
   */
  commit(checkpoint: Checkpoint): Promise<void>;
  /** Publishes what is staged and ends the job, in one step. */
  finish(summary: Summary): Promise<void>;
  close(): Promise<void>;
}
