/**
 * Counts the matches of many literals in one pass, with an Aho-Corasick automaton that is built as it is used. Most
 * literals cannot overlap themselves and have no edges to check, so it is enough to count the longest that ends at each byte.
 */
import { firstWhere } from '../base/search.js';
import { REPORTED } from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import { fold } from '../regex/fold.js';
import type { Haystack } from '../regex/haystack.js';
import { charLengthAt, decodeAt, encode, isContinuation, MAX_CHAR_BYTES } from '../regex/utf8.js';
import { withRoom } from '../regex/with-room.js';
import { bytesAt, packStrings, stringAt, type PackedStrings } from '../rules/packed-strings.js';
import { TRAITS, type RuleSet } from '../rules/rule-set.js';
import { EDGE_TRAITS, hasItsEdges, stretchOf } from './literal.js';
import type { HitTableBuilder } from './table-builder.js';

/** One literal, and its matches in the piece at hand. */
interface Literal {
  readonly rule: number;
  /** In bytes or, where cases are folded, in characters. */
  readonly length: number;
  /** Each of its matches must be looked at. */
  readonly isFussy: boolean;
  /** The longest other literal that ends wherever this one does. */
  readonly suffix: Literal | undefined;
  count: number;
  /** The span of those in `count` that were looked at. */
  start: number;
  end: number;
  /** The matches that get a row each. */
  singles: Span[] | undefined;
}

/** A prefix of the literals from `from` to `to` in `order`. */
interface State {
  /** In `states` and in the table. */
  readonly row: number;
  readonly depth: number;
  readonly from: number;
  readonly to: number;
  /** Its longest suffix that is a state too. */
  readonly fallback: State | undefined;
  /** The longest that ends here, and whether any of them is fussy. */
  readonly literal: Literal | undefined;
  readonly isFussy: boolean;
}

/** Takes a match that ends at `end` of the text. */
type OnMatch = (literal: Literal, end: number) => void;

const UNKNOWN = -(2 ** 30);
/** Where cases are folded, the bytes beyond ASCII have this class. Its cells stay unknown. */
const WIDE = 0;
/** The bytes that are in no literal. */
const UNUSED = 1;
/** Stands for an invalid byte of the text. It is in no literal. */
const INVALID = [0xff];
const DEFAULT_CACHE_WORDS = 1 << 23;
/** Roughly, for a state or a literal. */
const OBJECT_BYTES = 96;

export class LiteralCounter {
  private readonly folds: boolean;
  /** By rule: the literal, as the automaton reads it. */
  private readonly keys: PackedStrings;
  /** The rules. In each state's range they are sorted by their next byte. */
  private readonly order: Uint32Array;
  private readonly classOfKey = new Uint16Array(256).fill(UNUSED);
  private readonly classOfText: Uint16Array;
  private readonly width: number;
  /** A cell is the next state's row, negated if that state is fussy. */
  private table: Int32Array = new Int32Array(0);
  private states: State[] = [];
  private readonly literals = new Map<number, Literal>();
  /** By row, the rule of its longest literal, or the number of rules for none. */
  private longest: Int32Array = new Int32Array(0);
  /** For each of those, how often it was the longest in this piece; and those for which it was at all. */
  private readonly visits: Int32Array;
  private readonly visited: Int32Array;
  private visitedCount = 0;
  private readonly found: Literal[] = [];
  private stoppedAt = 0;

  /** Either none of the rules is `caseInsensitive`, or all are and take text. */
  constructor(
    private readonly set: RuleSet,
    rules: readonly number[],
    private readonly cacheWords = DEFAULT_CACHE_WORDS,
  ) {
    const folds = (this.folds = (set.traits[rules[0]!]! & TRAITS.caseInsensitive) !== 0);
    const { bytes, bounds } = (this.keys = folds ? foldedKeys(set, rules) : set.patterns);
    let width = UNUSED + 1;
    for (const rule of rules) {
      for (let at = bounds[rule]!; at < bounds[rule + 1]!; at++) {
        if (this.classOfKey[bytes[at]!] === UNUSED) this.classOfKey[bytes[at]!] = width++;
      }
    }
    this.width = width;
    this.classOfText = this.classOfKey.map((own, byte, all) => (!folds ? own : byte < 0x80 ? all[fold(byte)]! : WIDE));
    this.visits = new Int32Array(set.traits.length + 1);
    this.visited = new Int32Array(rules.length + 1);
    this.order = Uint32Array.from(rules);
    this.addState(0, 0, rules.length, undefined);
  }

  get memoryBytes(): number {
    return (
      this.table.byteLength +
      this.order.byteLength +
      this.visits.byteLength +
      OBJECT_BYTES * (this.states.length + this.literals.size)
    );
  }

  /** Adds the rows of the matches that start from `from` up to `until`. */
  count(haystack: Haystack, from: number, until: number, table: HitTableBuilder): void {
    const { bytes, origin, end } = stretchOf(haystack, from, until + this.set.longestLiteral);
    const look = (literal: Literal, at: number): void => {
      const start = origin + this.startOf(literal, bytes, at);
      if (start < literal.end || start >= until) return;
      if (!hasItsEdges(this.set.traits[literal.rule]!, haystack, start, origin + at)) return;
      if (literal.count === 0 && literal.end === 0) this.found.push(literal);
      literal.end = origin + at;
      if (start < table.mergeFrom) (literal.singles ??= []).push({ start, end: literal.end });
      else if (literal.count++ === 0) literal.start = start;
    };
    this.walk(bytes, from - origin, until - origin, end - origin, look);
    this.addVisits();
    for (const literal of this.found.splice(0)) {
      const { rule, isFussy, count, start, end, singles } = literal;
      singles?.forEach((single) => table.addRow(rule, single.start, single.end, REPORTED));
      // A literal that cannot overlap itself agrees with any cursor, so its row needs no true start.
      if (count > 0) table.addRow(rule, isFussy ? start : until, isFussy ? end : Math.max(end, until), REPORTED, count);
      literal.count = literal.end = 0;
      literal.singles = undefined;
    }
  }

  private walk(text: Uint8Array, from: number, until: number, end: number, look: OnMatch): void {
    let state = this.states[0]!;
    for (let at = from; at < Math.min(end, until + MAX_CHAR_BYTES * state.depth);) {
      if (this.states.length * this.width > this.cacheWords) state = this.clear(state);
      const length = this.classOfText[text[at]!] === WIDE ? charLengthAt(text, at, end) : 0;
      if (length === 0) state = this.next(state, this.folds ? fold(text[at]!) : text[at]!);
      else
        for (const byte of length === 1 ? INVALID : encode(fold(decodeAt(text, at, length))))
          state = this.next(state, byte);
      at += length || 1;
      // A match that ends past `until` may have started there too.
      for (let literal = state.literal; literal; literal = literal.suffix)
        if (literal.isFussy || at > until) look(literal, at);
      if (at > until) continue;
      state = this.states[this.run(text, at, until, state.row)]!;
      at = this.stoppedAt;
    }
  }

  /** Counts the visits to `first` and the states after it, up to a cell that is not plain. It makes no call, which would slow it. */
  private run(text: Uint8Array, from: number, until: number, first: number): number {
    const { table, width, classOfText, longest, visits, visited } = this;
    let row = first;
    let at = from | 0;
    for (const stop = until | 0; ; at++) {
      const rule = longest[row]!;
      if (visits[rule] === 0) visited[this.visitedCount++] = rule;
      visits[rule] = (visits[rule]! + 1) | 0;
      if (at >= stop) break;
      const cell = table[(Math.imul(row, width) + classOfText[text[at]!]!) | 0]!;
      if (cell < 0) break;
      row = cell;
    }
    this.stoppedAt = at;
    return row;
  }

  private addVisits(): void {
    for (const rule of this.visited.subarray(0, this.visitedCount)) {
      for (let literal = this.literals.get(rule); literal; literal = literal.suffix) {
        if (literal.isFussy) continue;
        if (literal.count === 0 && literal.end === 0) this.found.push(literal);
        literal.count += this.visits[rule]!;
      }
      this.visits[rule] = 0;
    }
    this.visitedCount = 0;
  }

  private startOf({ length }: Literal, text: Uint8Array, end: number): number {
    if (!this.folds) return end - length;
    let start = end;
    for (let left = length; left > 0;) if (!isContinuation(text[--start]!)) left--;
    return start;
  }

  private next(state: State, byte: number): State {
    const cellAt = state.row * this.width + this.classOfKey[byte]!;
    if (this.table[cellAt] !== UNKNOWN) return this.states[Math.abs(this.table[cellAt]!)]!;
    const { depth, from, to } = state;
    const firstFrom = (least: number): number =>
      from + firstWhere({ length: to - from }, (_, i) => this.byteOf(this.order[from + i]!, depth) >= least);
    const [first, end] = [firstFrom(byte), firstFrom(byte + 1)];
    const fallback = state.fallback ? this.next(state.fallback, byte) : state;
    const next = first < end ? this.addState(depth + 1, first, end, fallback) : fallback;
    this.table[cellAt] = next.isFussy ? -next.row : next.row;
    return next;
  }

  /** -1 past its end. */
  private byteOf(rule: number, depth: number): number {
    const { bytes, bounds } = this.keys;
    return bounds[rule]! + depth < bounds[rule + 1]! ? bytes[bounds[rule]! + depth]! : -1;
  }

  private addState(depth: number, from: number, to: number, fallback: State | undefined): State {
    const { order, width } = this;
    if (to - from > 1) {
      // As numbers they sort several times faster than with a comparison. The lowest 32 bits are the rule.
      const sorted = new Float64Array(to - from).map(
        (_, i) => (this.byteOf(order[from + i]!, depth) + 1) * 2 ** 32 + order[from + i]!,
      );
      order.set(sorted.sort(), from);
    }
    let { literal, isFussy = false } = fallback ?? {};
    for (let i = from; i < to && this.byteOf(order[i]!, depth) < 0; i++) {
      literal = this.literals.get(order[i]!) ?? this.addLiteral(order[i]!, literal);
      isFussy ||= literal.isFussy;
    }
    const row = this.states.length;
    this.table = withRoom(this.table, (row + 1) * width).fill(UNKNOWN, row * width, (row + 1) * width);
    this.longest = withRoom(this.longest, row + 1);
    this.longest[row] = literal?.rule ?? this.set.traits.length;
    this.states.push({ row, depth, from, to, fallback, literal, isFussy });
    return this.states.at(-1)!;
  }

  private addLiteral(rule: number, suffix: Literal | undefined): Literal {
    const key = bytesAt(this.keys, rule);
    const canOverlap = key.some(
      (_, shift) => shift > 0 && key.every((byte, i) => i < shift || byte === key[i - shift]),
    );
    const isFussy = canOverlap || (this.set.traits[rule]! & EDGE_TRAITS) !== 0;
    const length = this.folds ? key.filter((byte) => !isContinuation(byte)).length : key.length;
    const literal = { rule, length, isFussy, suffix, count: 0, start: 0, end: 0, singles: undefined };
    this.literals.set(rule, literal);
    return literal;
  }

  /** Returns the same state in the emptied cache. */
  private clear({ from, depth }: State): State {
    const prefix = bytesAt(this.keys, this.order[from]!).subarray(0, depth);
    this.states = [];
    return prefix.reduce((state, byte) => this.next(state, byte), this.addState(0, 0, this.order.length, undefined));
  }
}

function foldedKeys(set: RuleSet, rules: readonly number[]): PackedStrings {
  const keys = new Array<string>(set.traits.length).fill('');
  for (const rule of rules) {
    keys[rule] = String.fromCodePoint(
      ...Array.from(stringAt(set.patterns, rule), (char) => fold(char.codePointAt(0)!)),
    );
  }
  return packStrings(keys);
}
