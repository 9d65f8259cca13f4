/**
 * A private key that was logged line by line is one hit, which runs across the log's records. Where those are JSON, this tells
 * the key's lines from what lies around them. Whatever it is not sure of counts as the key's.
 */
import { cellOf, HAS_SECRET_TEXT, REPLACED_END, REPLACED_START } from '../../protocol/hit-table.js';
import type { Span } from '../../protocol/hit.js';
import { secretTextOf, unitBytesOf, type ComparedHit } from '../compared-hit.js';

/** A string's inside, its closing quote, and the colon after a name. */
const STRING = /"((?:[^"\\]|\\.)*)(")?(\s*:)?/g;
const LINE_END = /(?<!\\)(?:\\[nr]){1,2}$/;
const LONG_WORD = /[A-Za-z\d+/]{40,}/g;
/** What is likely the last line of a key that has no `END`. */
const LAST_WORD = /[A-Za-z\d+/]{20,}/g;
const ARMOUR = /----[- ](?:BEGIN|END) /;
const ONLY_KEY = /^(?:[A-Za-z\d+/=]*|----[- ](?:BEGIN|END) [A-Z\d ]+-+)$/;
/** The last line of data can have any length, and PGP's checksum begins with `=`. */
const MAY_BE_DATA = /^[ \t]*(?:=?[A-Za-z\d+/]+=*|=+)[ \t]*$|[A-Za-z\d+/]{16}/m;

interface Value extends Span {
  /** Of its field. Without one it is the string in which the hit begins, or a line that is no record. */
  readonly name: string | undefined;
  readonly text: string;
}

/** Each hit between a key's lines asks. */
const known = new WeakMap<ComparedHit, Span[] | undefined>();

/** The parts of a hit to replace, as offsets in the input. Nothing if that is all of it. */
export function loggedLinesOf(hit: ComparedHit): Span[] | undefined {
  if (!(hit.flags & HAS_SECRET_TEXT) || !hit.info.isPrivateKey) return undefined;
  if (!known.has(hit)) known.set(hit, partsOf(hit));
  return known.get(hit);
}

function partsOf(hit: ComparedHit): Span[] | undefined {
  const cell = (column: number): number => cellOf(hit.table, hit.row, column);
  const scale = unitBytesOf(hit);
  const text = scale === 1 ? secretTextOf(hit) : Buffer.from(secretTextOf(hit), 'latin1').toString();
  const origin = cell(REPLACED_START);
  // The text is cut short, or a layer has moved its characters.
  if (scale * text.length !== cell(REPLACED_END) - origin) return undefined;
  return keyLinesIn(text)?.map(({ start, end }) => ({ start: origin + scale * start, end: origin + scale * end }));
}

function keyLinesIn(text: string): Span[] | undefined {
  const records = text.includes('"') && text.includes('\n') ? recordsIn(text) : undefined;
  const last = records?.at(-1)!.at(-1);
  if (!records || last?.name === undefined || text.includes('"', last.end)) return undefined;
  const word = ARMOUR.test(last.text) ? LONG_WORD : LAST_WORD;
  const sure = records.flat().filter((value) => holdsKeyLine(value.text, word));
  // A short word that the hit ends with may be in any field, so it counts only if no other tells the key's.
  if (sure.every(({ name }) => name === undefined)) sure.push(last);
  const keyFields = new Set(sure.map(({ name }) => name));
  // Where other text stands beside a key's line, its last one cannot be told from another message.
  const mixed = sure.filter(({ text }) => !text.split('\n').every((line) => ONLY_KEY.test(line.trim())));
  // The hit begins after the name of its first field, which is most likely that of its last.
  const mixedFields = new Set(mixed.map((value) => (value === records[0]![0] ? sure.at(-1)!.name : value.name)));
  return records.flatMap((values) => {
    // In a record of another kind, any field may have that line.
    const isOtherKind = !values.some(({ name }) => keyFields.has(name));
    return values.filter(({ name, text }) => {
      if (name === undefined || mixedFields.has(name)) return true;
      return (isOtherKind || keyFields.has(name)) && (MAY_BE_DATA.test(text) || ARMOUR.test(text));
    });
  });
}

/** Ids and digests are shorter than a line of data, or have only one case. */
function holdsKeyLine(text: string, long = LONG_WORD): boolean {
  return ARMOUR.test(text) || (text.match(long) ?? []).some((word) => /[a-z]/.test(word) && /[A-Z]/.test(word));
}

/** The strings of each line but the names, for a text that begins within one. Nothing if a key's line lies elsewhere. */
function recordsIn(text: string): Value[][] | undefined {
  const records: Value[][] = [];
  let origin = -1;
  for (const line of `"${text}`.split('\n')) {
    const values: Value[] = [];
    const strings = [...line.matchAll(STRING)];
    const isBroken = strings.some(({ 2: quote }) => !quote) && origin + line.length < text.length;
    if (origin >= 0 && (isBroken || !strings.some(({ 3: colon }) => colon))) {
      const end = origin + line.trimEnd().length;
      if (/[^\s,[\]{}]/.test(line)) values.push({ start: origin, end, name: undefined, text: line });
    } else {
      const outside = line.replace(STRING, (string, _inside, _quote, colon) => (colon ? string : ' '));
      if (isBroken || holdsKeyLine(outside)) return undefined;
      let name: string | undefined;
      for (const { 1: inside, 3: colon, index } of strings) {
        const start = origin + index + 1;
        const written = inside!.replace(LINE_END, '');
        if (colon && start > 0) name = inside;
        else if (written) values.push({ start, end: start + written.length, name, text: unescaped(written) });
      }
    }
    records.push(values);
    origin += line.length + 1;
  }
  return records;
}

function unescaped(inside: string): string {
  try {
    return JSON.parse(`"${inside}"`) as string;
  } catch {
    return inside;
  }
}
