/** Makes the sample on which hits are compared with RE2's. RE2 takes one pass per rule, so it has to be small. */
import { closeSync, openSync, readSync } from 'node:fs';
import { MiB } from '../src/base/limits.js';
import type { Hit } from '../src/protocol/hit.js';
import type { Rule } from '../src/rules/rule.js';

const MAX_BYTES = 4 * MiB;
const MAX_RULE_BYTES = 1e9;
const AROUND_HIT = 200;
const PLANTED_LITERALS = 200;

function readRange(path: string, start: number, length: number): Buffer {
  const fd = openSync(path, 'r');
  const buffer = Buffer.alloc(length);
  const count = readSync(fd, buffer, 0, length, Math.max(0, start));
  closeSync(fd);
  return buffer.subarray(0, count);
}

/** Some of the set's own literals, the surroundings of real hits, and stretches from every file whatever they hold. */
export function buildSample(rules: readonly Rule[], files: readonly string[], hits: readonly Hit[]): Buffer {
  const half = Math.floor(Math.min(MAX_BYTES, MAX_RULE_BYTES / rules.length) / 2);
  const stride = Math.ceil(rules.length / PLANTED_LITERALS);
  const planted = rules.flatMap(({ literal }, i) => (literal && i % stride === 0 ? `"//${literal}/" ` : []));
  const around = hits.map(({ input, start, end }) =>
    readRange(input, start - AROUND_HIT, end - start + 2 * AROUND_HIT),
  );
  const stretches = files.map((file) => readRange(file, 0, Math.ceil(half / files.length)));
  return Buffer.concat([Buffer.from(planted.join('')), Buffer.concat(around).subarray(0, half), ...stretches]);
}
