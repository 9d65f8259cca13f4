/** What is kept about a dataset. These types are stored as JSON, so changing one needs a migration. */
import type { JobInput } from './job-record.js';

/** After unpacking, as a scan's summary has them. */
export interface Counts {
  readonly inputs: number;
  readonly bytes: number;
}

export interface DatasetRecord {
  /** Replacing a dataset gives it another. Under one id, parts are only ever added. */
  readonly id: string;
  readonly name: string;
  /** Its inputs as they were given: a `path`, an `s3` or `content`. */
  readonly parts: readonly JobInput[];
  /** Unless parts were added since they were last counted. */
  readonly counts?: Counts | undefined;
}
