/** Decides which names of fields may be reported. A name is scanned text too, so it could be a secret or a part of one. */
import { Haystack } from '../../regex/haystack.js';

const MAX_KNOWN = 4096;
const NAME = /^[\p{L}_$#@][\p{L}\p{M}\p{N} _.,:/#$%&'?()[\]-]{0,63}$/u;
/** Long numbers, digits all through it, or cases that change all the time. */
const RANDOM = /\d{5}|(?:\d+\D+){2}\d|(?:\p{Ll}\p{Lu}.?){3}\p{Ll}?\p{Lu}|[\p{Ll}\d]{32}|[\p{Lu}\d]{24}/u;
/** Stands for the rest of a value that a name is the start of. */
const ANY_REST = '=q7Zk2Wm9';

export type Matches = readonly (readonly [rule: number, start: number, end: number])[];

export class FieldNames {
  private readonly known = new Map<string, string>();

  /** `search` needs matchers of its own, since it is called while a rule is being resolved. */
  constructor(private readonly search: (text: Haystack) => Matches) {}

  /** What to add to a hit's JSON, which may be nothing. `outer` is any key that the name is the value of. */
  jsonFor(outer: string, name: string): string {
    const key = outer === '' ? name : `${outer}\0${name}`;
    let json = this.known.get(key);
    if (json !== undefined) return json;
    const isSafe = NAME.test(name) && !RANDOM.test(name) && !this.matches('', name, '');
    json = isSafe && !(outer && this.matches(outer, name, ANY_REST)) ? `,"field":${JSON.stringify(name)}` : '';
    if (this.known.size === MAX_KNOWN) this.known.clear();
    this.known.set(key, json);
    return json;
  }

  /** Whether a rule matches in the name or, given an outer key, from that into the name. */
  private matches(outer: string, name: string, rest: string): boolean {
    const nameAt = Buffer.byteLength(outer);
    return this.search(Haystack.ofBytes(Buffer.from(outer + name + rest))).some(
      ([, start, end]) => nameAt === 0 || (start < nameAt && end > nameAt),
    );
  }
}
