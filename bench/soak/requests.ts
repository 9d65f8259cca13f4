/** Good requests, each with the hits that it must give. The same inputs go to scans, jobs and datasets. */
import { gzipSync } from 'node:zlib';
import { KiB, MiB } from '../../src/base/limits.js';
import { FORCED_MODES, FORCED_TOPOLOGIES, PRIORITIES } from '../../src/dispatch/hints.js';
import { zipOf } from '../zip.js';
import { jsonRequest, withHeaders, type Caller, type Request } from './caller.js';
import { hitsOf, plantedText, plantedTexts, RULE_SET, type Spot, type Text } from './content.js';
import type { Random } from './random.js';

export interface Case {
  readonly request: Request;
  readonly hits: readonly Spot[];
}

export interface Listing {
  readonly inputs: readonly object[];
  readonly hits: readonly Spot[];
}

type Query = Record<string, string | number | boolean>;

export const SCAN_UPLOAD = `/v1/scan/${RULE_SET}`;
export const JOB_UPLOAD = `/v1/jobs/upload/${RULE_SET}`;

export function smallListing({ random }: Caller): Listing {
  const texts = plantedTexts(random, random.size(1, 6), 64 * KiB);
  const inputs = texts.map(({ name, bytes }) =>
    random.oneIn(2) ? { name, text: bytes.toString() } : { name, base64: bytes.toString('base64') },
  );
  return { inputs, hits: hitsOf(texts) };
}

export function pathListing({ random, target }: Caller): Listing {
  const { path, hits } = random.pick(target.files.paths);
  return { inputs: [{ path }], hits };
}

export function anyListing(caller: Caller): Listing {
  return caller.random.pick([smallListing, pathListing])(caller);
}

export function listed(path: string, { inputs, hits }: Listing, fields: object = { ruleset: RULE_SET }): Case {
  return { request: jsonRequest('POST', path, { inputs, ...fields }), hits };
}

/** Options and hints that change no hit. */
export function steering(random: Random): Query {
  return random.pick<Query>([
    {},
    {},
    { priority: random.pick(PRIORITIES) },
    { topology: random.pick(FORCED_TOPOLOGIES), executionMode: random.pick(FORCED_MODES) },
    { hitCapacity: 1 + random.below(8) },
    { decode: 'archive,base64,hex,percent' },
  ]);
}

export function upload(path: string, { name, bytes, hits }: Text, query: Query = {}): Case {
  const pairs = Object.entries({ name, ...query }).map(([key, value]) => `${key}=${value}`);
  return { request: { method: 'POST', path: `${path}?${pairs.join('&')}`, body: bytes }, hits };
}

export function plainUpload({ random }: Caller, path: string, query?: Query): Case {
  return upload(path, plantedText(random, 'plain.txt', random.size(KiB, 16 * MiB)), query);
}

/** Its results are too many for the connection's buffers. */
export function denseUpload({ random }: Caller, path: string, query?: Query): Case {
  return upload(path, plantedText(random, 'dense.txt', random.size(256 * KiB, 2 * MiB), 64), query);
}

export function encodedUpload({ random }: Caller, path: string, query?: Query): Case {
  const text = plantedText(random, 'encoded.txt', random.size(KiB, 4 * MiB));
  const { request, hits } = upload(path, { ...text, bytes: gzipSync(text.bytes) }, query);
  return { request: withHeaders(request, { 'content-encoding': 'gzip' }), hits };
}

export function archiveUpload({ random, target }: Caller, path: string, query?: Query): Case {
  if (random.oneIn(4)) return upload(path, target.files.tarball, query);
  const texts = plantedTexts(random, random.size(1, 30), MiB);
  const inner = { name: 'inner.zip', bytes: zipOf(texts), hits: hitsOf(texts, 'inner.zip!') };
  const outer = { name: 'outer.zip', bytes: zipOf([inner]), hits: hitsOf([inner], 'outer.zip!') };
  return upload(path, random.pick([inner, outer]), query);
}

export function formUpload({ random }: Caller, path: string): Case {
  const texts = plantedTexts(random, random.size(1, 30), MiB);
  const boundary = `----${random.word()}`;
  const parts = texts.flatMap(({ name, bytes }) => [
    Buffer.from(`--${boundary}\r\nContent-Disposition: form-data; name="file"; filename="${name}"\r\n\r\n`),
    bytes,
    Buffer.from('\r\n'),
  ]);
  const body = Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]);
  const headers = { 'content-type': `multipart/form-data; boundary=${boundary}` };
  return { request: { method: 'POST', path, headers, body }, hits: hitsOf(texts) };
}

export function anyUpload(caller: Caller, path: string): Case {
  const kinds = [plainUpload, plainUpload, denseUpload, encodedUpload, archiveUpload, formUpload];
  return caller.random.pick(kinds)(caller, path);
}
