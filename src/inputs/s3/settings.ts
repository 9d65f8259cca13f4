/** How the service reaches S3. Each setting is a flag of `hitstream serve`. */
import { GiB } from '../../base/limits.js';

export interface S3Settings {
  readonly s3Bucket?: readonly string[] | undefined;
  readonly s3Endpoint?: string | undefined;
  readonly s3Region?: string | undefined;
  readonly s3Addressing?: 'path' | 'virtual' | undefined;
  readonly s3Anonymous?: boolean | undefined;
  readonly s3Attempts?: number | undefined;
  readonly s3Timeout?: number | undefined;
  readonly s3CacheSize?: number | undefined;
}

export const S3_DEFAULTS = { region: 'us-east-1', attempts: 6, timeoutMs: 20_000, cacheBytes: 16 * GiB } as const;
