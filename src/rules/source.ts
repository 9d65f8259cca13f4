/** Rules as they reach the compiler and the store: as text, since compiled tables change with releases. */
import { hash } from 'node:crypto';
import type { ListFormat } from './list-format.js';
import type { RuleFile } from './rule-text.js';
import type { MatchFlags, RuleSetDefinition } from './rule.js';

/** A list of rules, or a `RuleSetDefinition` with any `Remarks`. Text crosses to a thread faster than objects do. */
export interface JsonSource {
  json: string | Uint8Array;
  /** The SHA-256 of the text, where another thread has taken it already. */
  digest?: string;
  /** As in the text, so that the store need not parse that. */
  extends?: readonly string[];
}

export type SingleSource = JsonSource | { file: Uint8Array; format: ListFormat; flags: MatchFlags };

/** One of several sets that are compiled together. */
export interface Member extends StoredSource {
  readonly name: string;
}

/** The name of a last member that extends the others. */
export const EXTENDING = '(extending)';

export type RuleSource = SingleSource | { members: readonly Member[] };

export interface PackedSource {
  /** A hash that stands for `settings` and `body`. */
  readonly key: string;
  /** JSON: `skipInvalid`, and every field of the `RuleSource` but its text. */
  readonly settings: string;
  readonly body: Uint8Array;
}

export interface StoredSource extends PackedSource {
  /** How many rules it gave when it was accepted. */
  readonly ruleCount: number;
}

export function jsonSource(definition: RuleSetDefinition): JsonSource {
  const { rules, allow, dialect, decodesLayers, extends: bases, omit } = definition;
  return {
    json: JSON.stringify({ rules, allow, dialect, decodesLayers, extends: bases, omit }),
    ...(bases?.length && { extends: bases }),
  };
}

/** In the form that costs the HTTP thread nothing, however large it is. */
export function encodedSource(definition: RuleSetDefinition): JsonSource {
  const source = jsonSource(definition);
  const json = Buffer.from(source.json);
  return { ...source, json, digest: hash('sha256', json) };
}

export function jsonTextOf({ json }: JsonSource): string {
  return typeof json === 'string' ? json : new TextDecoder().decode(json);
}

export function digestOf(source: SingleSource): string {
  return 'json' in source ? (source.digest ?? hash('sha256', source.json)) : hash('sha256', source.file);
}

/** Compiling it reports what reading the file found, too. */
export function fileSource({ definition, errors, warnings }: RuleFile): JsonSource {
  return {
    json: JSON.stringify({ ...definition, errors, warnings }),
    ...(definition.extends?.length && { extends: definition.extends }),
  };
}

export function textBytesOf(source: RuleSource): number {
  if ('members' in source) return source.members.reduce((total, { body }) => total + body.length, 0);
  return ('json' in source ? source.json : source.file).length;
}

export function keyOfMembers(members: readonly Pick<Member, 'name' | 'key'>[]): string {
  return hash('sha256', JSON.stringify(members.map(({ name, key }) => [name, key])));
}

export function packSource(source: RuleSource, skipInvalid: boolean): PackedSource {
  if ('members' in source) {
    const members = source.members.map(({ body, ...member }) => ({ ...member, length: body.length }));
    const body = Buffer.concat(source.members.map((member) => member.body));
    return { key: keyOfMembers(members), settings: JSON.stringify({ members, skipInvalid }), body };
  }
  const text = 'json' in source ? source.json : source.file;
  const body = typeof text === 'string' ? Buffer.from(text) : text;
  const isFeed = ('format' in source && source.format === 'indicators') || undefined;
  const settings = JSON.stringify({
    ...source,
    json: undefined,
    digest: undefined,
    file: undefined,
    skipInvalid,
    isFeed,
  });
  return { key: hash('sha256', settings + digestOf(source)), settings, body };
}

export function storedSource(source: RuleSource, skipInvalid: boolean, ruleCount: number): StoredSource {
  return { ...packSource(source, skipInvalid), ruleCount };
}

export function unpackSource({ settings, body }: PackedSource): { source: RuleSource; skipInvalid: boolean } {
  const { skipInvalid, members, isFeed, ...rest } = JSON.parse(settings) as {
    format?: ListFormat;
    isFeed?: true;
    skipInvalid: boolean;
    members?: (Member & { length: number })[];
  };
  if (members) {
    let end = 0;
    const whole = members.map(({ length, ...member }) => ({ ...member, body: body.subarray(end, (end += length)) }));
    return { source: { members: whole }, skipInvalid };
  }
  if (rest.format === 'indicators' && !isFeed) rest.format = 'indicator-lines';
  const text = 'format' in rest ? { file: body } : { json: body };
  return { source: { ...rest, ...text } as RuleSource, skipInvalid };
}
