/** What is kept about a dataset. These types are stored as JSON, so changing one needs a migration. */
import type { ContentRef } from './job-record.js';

/** One input as it was given. A `path` or `s3` is checked against the roots or buckets, and listed, again at each scan. */
export type Part = { readonly name: string } & (
  { readonly path: string } | { readonly s3: string } | { readonly content: ContentRef }
);

export type S3Part = Extract<Part, { s3: string }>;

/** After unpacking, as a scan's summary has them. */
export interface Counts {
  readonly inputs: number;
  readonly bytes: number;
}

export interface DatasetRecord {
  /** Replacing a dataset gives it another. Under one id, parts are only ever added. */
  readonly id: string;
  readonly name: string;
  readonly parts: readonly Part[];
  /** At the last listing, unless parts were added since. */
  readonly counts?: Counts | undefined;
}
