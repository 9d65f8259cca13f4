/** `s3://bucket/key` as callers write it, and the places that the operator lets them reach. */
import { posix } from 'node:path';
import { ServiceError } from '../../base/errors.js';
import { prefixBelow } from '../files/walk.js';

export interface Address {
  readonly bucket: string;
  /** As it was written: nothing in it is decoded. Empty for the whole bucket. */
  readonly key: string;
}

/** An `s3` input of a request. */
export interface S3Input {
  readonly s3: string;
  readonly name: string;
  readonly index: number;
  /** The key of the object to begin with, where an earlier reading got that far. */
  readonly from?: string | undefined;
}

const SCHEME = 's3://';
const MAX_KEY_BYTES = 1024;

/** Nothing if S3 could have no such address. */
export function parseAddress(url: string): Address | undefined {
  if (!url.startsWith(SCHEME)) return undefined;
  const slash = url.indexOf('/', SCHEME.length);
  const bucket = url.slice(SCHEME.length, slash < 0 ? undefined : slash);
  const key = slash < 0 ? '' : url.slice(slash + 1);
  const isValid = /^\w[\w.-]{0,254}$/.test(bucket) && Buffer.byteLength(key) <= MAX_KEY_BYTES && !/\p{Cs}/u.test(key);
  return isValid ? { bucket, key } : undefined;
}

export function asFolder(key: string): string {
  return key === '' || key.endsWith('/') ? key : `${key}/`;
}

/** The object's own address or, where the caller chose a name, its place below that name. */
export function nameOf({ s3, name }: Omit<S3Input, 'index'>, objectKey: string): string {
  const { bucket, key } = parseAddress(s3)!;
  if (name === s3) return `${SCHEME}${bucket}/${objectKey}`;
  if (objectKey === key) return name;
  const folder = asFolder(key);
  return prefixBelow(name) + objectKey.slice(objectKey.startsWith(folder) ? folder.length : key.lastIndexOf('/') + 1);
}

/** The buckets, and folders in buckets, that `--s3-bucket` lists. */
export class Grants {
  /** Each as `bucket/` or `bucket/folder/`. */
  private readonly folders: string[];

  constructor(listed: readonly string[]) {
    this.folders = listed.map((entry) => {
      const address = parseAddress(entry.startsWith(SCHEME) ? entry : SCHEME + entry);
      if (!address) throw new Error(`--s3-bucket ${entry} is neither a bucket's name nor bucket/folder`);
      return `${address.bucket}/${asFolder(address.key)}`;
    });
  }

  /** What may be read for `url`. Where only a folder is listed, its name stands for no keys beside it. */
  admit(url: string): Address {
    if (this.folders.length === 0) {
      throw new ServiceError(
        'bucket_forbidden',
        'The service was started without --s3-bucket, so it reads no objects.',
      );
    }
    const given = parseAddress(url);
    const address = given && [given, { ...given, key: asFolder(given.key) }].find((place) => this.contains(place));
    if (!address) throw new ServiceError('bucket_forbidden', `${JSON.stringify(url)} is not within an --s3-bucket.`);
    return address;
  }

  private contains({ bucket, key }: Address): boolean {
    const path = `${bucket}/${key}`;
    // To S3 `..` is a name like any other, but some servers and proxies resolve it.
    const resolved = (text: string): string => posix.normalize(text.replaceAll('\\', '/'));
    return this.folders.some((folder) => path.startsWith(folder) && resolved(path).startsWith(resolved(folder)));
  }
}
