/** Reads `--api-keys-file`. Any word in it may be a key, so an error gives the place and quotes nothing. */

import { SCOPE } from '../store/scopes.js';

export const ROLES = ['scan', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export interface KeyEntry {
  readonly key: string;
  readonly role: Role;
  /** For the log. */
  readonly name: string;
  /** Only the JSON form has these two. */
  readonly scope?: string;
  readonly bytesPerSecond?: number;
}

/** A shorter key could be guessed. */
export const SOUND_KEY_LENGTH = 16;
const LINE_FORM = 'write `scan KEY` or `admin KEY`, and after it a name if you like';
const ROLE_FIRST = /^(?<role>scan|admin)(?:\s*[:=]\s*|\s+)(?<key>\S+)(?:\s+(?<name>.+))?$/i;
/** A `=` that touches the key and not the role is the key's padding. */
const KEY_FIRST = /^(?<key>\S+?)(?::\s*|=|\s+(?:[:=]\s*)?)(?<role>scan|admin)(?:\s+(?<name>.+))?$/i;
/** On other lines, a comma inside a word is a part of the key. */
const COMMA_BY_ROLE = /^\s*(scan|admin)\s*,|,\s*(scan|admin)(?![^\s,])/i;

type Fields = Partial<Record<keyof KeyEntry, unknown>>;

export function parseKeyFile(text: string): KeyEntry[] {
  const places = new Map<string, string>();
  const entries = (/^\s*[[{]/.test(text) ? fromJson(text) : fromLines(text)).map(([place, fields]) => {
    const entry = checked(fields, place);
    if (places.has(entry.key)) throw new Error(`${place} repeats the key of ${places.get(entry.key)!}`);
    places.set(entry.key, place);
    return entry;
  });
  if (entries.length === 0) throw new Error(`it holds no key: ${LINE_FORM}`);
  return entries;
}

export function fitsHeader(key: string): boolean {
  return /^[!-~]([ -~]*[!-~])?$/.test(key);
}

function fromLines(text: string): [string, Fields][] {
  return text.split(/\r\n?|\n/).flatMap((written, i): [string, Fields][] => {
    const meant = written.replace(/(^|\s)#.*/, '');
    const line = meant.replace(COMMA_BY_ROLE.test(meant) ? /,/g : /,(?!\S)/g, ' ').trim();
    if (line === '') return [];
    const fields = (ROLE_FIRST.exec(line) ?? KEY_FIRST.exec(line))?.groups;
    if (!fields) throw new Error(`line ${i + 1} is not a role and a key: ${LINE_FORM}`);
    const { key = '', name = '' } = fields;
    // Taken as written, the name would be the password, and the key would go to the log.
    if (key.length < SOUND_KEY_LENGTH && name.length >= SOUND_KEY_LENGTH)
      throw new Error(`line ${i + 1} seems to have its name before its key: ${LINE_FORM}`);
    return [[`line ${i + 1}`, { ...fields, key: key.replace(/^(["'])(.*)\1$/, '$2') }]];
  });
}

/** A list of `{key, role, name?, scope?, bytesPerSecond?}`, which may be under `keys`, or an object from key to role. */
function fromJson(text: string): [string, Fields][] {
  let parsed: object;
  try {
    parsed = JSON.parse(text.trim()) as object;
  } catch {
    throw new Error('it begins like JSON, but is not valid JSON');
  }
  const listed = !Array.isArray(parsed) && 'keys' in parsed ? parsed.keys : parsed;
  const entries: unknown[] = Array.isArray(listed)
    ? listed
    : Object.entries(listed ?? {}).map(([key, role]: [string, unknown]) => ({ key, role }));
  return entries.map((entry, i) => [`entry ${i + 1}`, entry ?? {}]);
}

function checked({ key, role, name, ...more }: Fields, place: string): KeyEntry {
  const known = ROLES.find((candidate) => typeof role === 'string' && candidate === role.toLowerCase());
  if (!known) throw new Error(`${place} needs the role \`scan\` or \`admin\``);
  if (typeof key !== 'string' || !fitsHeader(key)) throw new Error(`${place} needs a key of printable ASCII`);
  if (ROLES.some((other) => other === key.toLowerCase())) throw new Error(`${place} has a role in place of its key`);
  const isNamed = typeof name === 'string' && name !== '' && !name.includes(key);
  return { key, role: known, name: isNamed ? name : place.replace(' ', '-'), ...boundsOf(more, key, place) };
}

/** A bound that was passed over would leave the key with more than was meant. */
function boundsOf(
  { scope, bytesPerSecond, ...others }: Fields,
  key: string,
  place: string,
): Pick<KeyEntry, 'scope' | 'bytesPerSecond'> {
  if (Object.keys(others).some((field) => /^(scopes?|bytes.?per.?sec(ond)?)$/i.test(field.trim())))
    throw new Error(`${place} has a field that must be spelt \`scope\` or \`bytesPerSecond\``);
  if (scope !== undefined && !(typeof scope === 'string' && SCOPE.test(scope) && !scope.includes(key)))
    throw new Error(`${place} needs a \`scope\` of up to 64 letters, digits, \`_\`, \`.\` and \`-\`, or none`);
  if (bytesPerSecond !== undefined && !(typeof bytesPerSecond === 'number' && bytesPerSecond >= 1))
    throw new Error(`${place} needs a \`bytesPerSecond\` that is a number from 1 up, or none`);
  return { ...(scope && { scope }), ...(bytesPerSecond && { bytesPerSecond }) };
}
