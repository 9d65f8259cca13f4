/** What the service keeps. Every call is asynchronous, and a write is durable once it resolves. */
import type { RuleError } from '../../base/errors.js';
import type { Content } from '../../inputs/input.js';
import type { Summary } from '../../protocol/summary.js';
import type { RuleWarning } from '../../rules/rule.js';
import type { StoredSource } from '../../rules/source.js';
import type { Counts, DatasetRecord } from './dataset-record.js';
import type { Checkpoint, ContentRef, DatasetPin, JobInput, JobRecord, JobSpec } from './job-record.js';

export interface Store {
  /** The real paths of its files and folders on this machine. */
  readonly localPaths: readonly string[];
  /** Where compiled sets are kept, if anything outlasts the process. */
  readonly cacheDir: string | undefined;
  readonly ruleSets: RuleSetRecords;
  readonly datasets: DatasetRecords;
  readonly jobs: JobRecords;
  close(): Promise<void>;
}

/** What can be said about a set without compiling it. */
export interface RuleSetInfo {
  name: string;
  digest: string;
  ruleCount: number;
  rejected: RuleError[];
  warnings: RuleWarning[];
}

export interface NamedSet {
  readonly info: RuleSetInfo;
  /** Of its source. */
  readonly key: string;
}

/** A source is kept, under its key, for as long as a named set or an unfinished job uses it. */
export interface RuleSetRecords {
  list(): Promise<NamedSet[]>;
  /** Only where other services change the sets too. */
  current?(name: string): Promise<NamedSet | undefined>;
  /** Returns whether the name is new. */
  put(info: RuleSetInfo, source: StoredSource): Promise<boolean>;
  delete(name: string): Promise<void>;
  source(key: string): Promise<StoredSource | undefined>;
}

export interface DatasetRecords {
  list(): Promise<DatasetRecord[]>;
  /** Takes the name from any dataset that has it. */
  put(record: DatasetRecord): Promise<void>;
  extend(dataset: DatasetPin, parts: readonly JobInput[]): Promise<void>;
  /** Does nothing if the dataset has grown since. */
  setCounts(dataset: DatasetPin, counts: Counts): Promise<void>;
  delete(id: string): Promise<void>;
  pack(): Promise<Pack>;
  content(ref: ContentRef): Promise<Content>;
  /** The content of a dataset that was replaced or deleted stays readable until this, or the next start. */
  removeContent(contents: readonly ContentRef[]): Promise<void>;
}

/** Contents that are written together. Unless a dataset refers to them, they last only until the next start. */
export interface Pack {
  /** One at a time. */
  add(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<ContentRef>;
  content(ref: ContentRef): Content;
  /** Ends the pack, and makes its contents readable. */
  finish(): Promise<void>;
  /** The same, and durable. */
  sync(): Promise<void>;
  discard(): Promise<void>;
}

export interface JobRecords {
  /** Pins the rules: a source, or what a name stands for now. Gives nothing if there is no such name. */
  draft(rules: string | StoredSource): Promise<JobDraft | undefined>;
  get(id: string): Promise<JobRecord | undefined>;
  /** Newest first. With an `owner`, only its jobs count. */
  list(offset: number, limit: number, owner?: string): Promise<JobRecord[]>;
  /** Oldest first. */
  unfinished(): Promise<JobRecord[]>;
  endedBefore(time: number): Promise<string[]>;
  /** These two are for unfinished jobs. */
  spec(id: string): Promise<{ spec: JobSpec; rulesKey: string }>;
  checkpoint(id: string): Promise<Checkpoint | undefined>;
  content(id: string, ref: ContentRef): Promise<Content>;
  /** One at a time for a job. It continues from the last commit. */
  writer(id: string): Promise<ResultWriter>;
  /** Ends a job at its last commit and removes its content. Does nothing to one that has ended. */
  end(id: string, summary: Summary): Promise<void>;
  /** The events committed so far whose `seq` is above `after`, as whole lines. Their `seq` has no gaps. */
  events(id: string, after: number): AsyncIterable<Buffer>;
  delete(id: string): Promise<void>;
}

/** A job that is still arriving. Nobody sees it, and a crash leaves nothing of it. */
export interface JobDraft {
  addContent(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<ContentRef>;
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
