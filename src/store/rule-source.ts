/** Rules in the form in which they are stored: as the caller sent them, since compiled tables change with releases. */
import { createHash } from 'node:crypto';
import type { RuleSource } from '../rules/compile.js';

export interface StoredSource {
  /** A hash of `settings` and `body`. */
  readonly key: string;
  /** JSON: `skipInvalid`, and every field of the `RuleSource` but its text. */
  readonly settings: string;
  readonly body: Uint8Array;
  /** How many rules it gave when it was accepted. */
  readonly ruleCount: number;
}

export function packSource(source: RuleSource, skipInvalid: boolean, ruleCount: number): StoredSource {
  const body = 'json' in source ? Buffer.from(source.json) : source.file;
  const settings = JSON.stringify({ ...source, json: undefined, file: undefined, skipInvalid });
  return { key: createHash('sha256').update(settings).update(body).digest('hex'), settings, body, ruleCount };
}

export function unpackSource({ settings, body }: StoredSource): { source: RuleSource; skipInvalid: boolean } {
  const { skipInvalid, ...rest } = JSON.parse(settings) as { skipInvalid: boolean };
  const text = 'format' in rest ? { file: body } : { json: new TextDecoder().decode(body) };
  return { source: { ...rest, ...text } as RuleSource, skipInvalid };
}
