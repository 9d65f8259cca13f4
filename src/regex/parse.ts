/** Parses RE2's syntax, plus the flag `R`. Open groups are kept on a list, so nesting cannot exhaust the stack. */
import { ANY_BYTE, assertion, choice, group, sequence, set, type Node } from './ast.js';
import { withAllCases } from './fold.js';
import * as looks from './look.js';
import { repeatLikeRe2, type Repetition } from './nested-repeats.js';
import { parseBracketClass, parseChar, parseClassEscape } from './parse-class.js';
import { PatternReader } from './pattern-reader.js';
import { complement, rangesOf, union, type Ranges } from './ranges.js';

export interface ParseOptions {
  readonly caseInsensitive?: boolean;
  readonly bytes?: boolean;
}

const MAX_REPEAT = 1000;
const MAX_STATES = 1_000_000;

const FLAG_BITS = { i: 1, m: 2, s: 4, U: 8, R: 16 };
type Flag = keyof typeof FLAG_BITS;

const ESCAPED_NODES = new Map<string, Node>([
  ['A', assertion(looks.TEXT_START)],
  ['z', assertion(looks.TEXT_END)],
  ['b', assertion(looks.WORD_BOUNDARY)],
  ['B', assertion(looks.NOT_WORD_BOUNDARY)],
  ['C', ANY_BYTE],
]);

interface Item {
  readonly node: Node;
  /** The largest product of nested repeat counts within, which RE2 limits. */
  readonly repeats: number;
  /** Set if it was written as a repeat. */
  readonly repetition?: Repetition | undefined;
}

interface OpenGroup {
  readonly start: number;
  /** 0 if it does not capture. */
  readonly index: number;
  readonly outerFlags: number;
  readonly branches: Item[];
  items: Item[];
}

export function parse(pattern: string, options: ParseOptions = {}): Node {
  return new Parser(pattern, options).parsePattern();
}

/** The tree cannot tell, since it has no trace of `(a){0}`. */
export function countGroups(pattern: string, options: ParseOptions = {}): number {
  const parser = new Parser(pattern, options);
  parser.parsePattern();
  return parser.groupCount;
}

/** The tree that matches `text` as it stands. */
export function parseLiteral(text: string, options: ParseOptions = {}): Node {
  return new Parser(text, options).parseLiteral();
}

class Parser {
  groupCount = 0;
  private readonly reader: PatternReader;
  private flags: number;
  private current: OpenGroup = { start: 0, index: 0, outerFlags: 0, branches: [], items: [] };
  private readonly enclosing: OpenGroup[] = [];
  private readonly knownSets = new Map<string, Node>();
  /** By code point, inverted where case is ignored. */
  private readonly knownChars = new Map<number, Node>();
  private setStates = 0;

  constructor(pattern: string, { caseInsensitive = false, bytes = false }: ParseOptions) {
    this.reader = new PatternReader(pattern, bytes);
    this.flags = caseInsensitive ? FLAG_BITS.i : 0;
  }

  parsePattern(): Node {
    const { reader } = this;
    let previousRepeat: number | undefined;
    while (!reader.atEnd) {
      const start = reader.position;
      const counts = this.parseCounts();
      if (counts) this.repeatLastItem(counts, start, previousRepeat);
      else this.parseToken();
      previousRepeat = counts && start;
    }
    if (this.enclosing.length > 0) throw reader.error('missing closing `)`', this.current.start);
    return this.finishGroup().node;
  }

  parseLiteral(): Node {
    while (!this.reader.atEnd) this.pushChar(this.reader.next().codePointAt(0)!);
    return this.finishGroup().node;
  }

  private parseToken(): void {
    const { reader } = this;
    const start = reader.position;
    if (reader.eat('(')) this.openGroup(start);
    else if (reader.eat(')')) this.closeGroup(start);
    else if (reader.eat('|')) this.finishBranch();
    else if (reader.eat('^')) this.pushAnchor(looks.TEXT_START, looks.LINE_START, looks.CRLF_LINE_START);
    else if (reader.eat('$')) this.pushAnchor(looks.TEXT_END, looks.LINE_END, looks.CRLF_LINE_END);
    else if (reader.eat('.')) this.pushDot();
    else if (reader.peek() === '[') this.pushSet(parseBracketClass(reader, this.has('i')));
    else if (reader.peek() === '\\') this.parseEscape();
    else this.pushChar(parseChar(reader));
  }

  private parseEscape(): void {
    const { reader } = this;
    const node = ESCAPED_NODES.get(reader.peek(1));
    if (node) {
      reader.position += 2;
      this.push(node);
    } else if (reader.eat('\\Q')) {
      while (!reader.atEnd && !reader.eat('\\E')) this.pushChar(reader.next().codePointAt(0)!);
    } else {
      const ranges = parseClassEscape(reader, this.has('i'));
      if (ranges) this.pushSet(ranges);
      else this.pushChar(parseChar(reader));
    }
  }

  /** Reads a repeat operator, if one comes next. A brace that starts no valid count is a plain character. */
  private parseCounts(): [number, number] | undefined {
    const { reader } = this;
    if (reader.eat('*')) return [0, Infinity];
    if (reader.eat('+')) return [1, Infinity];
    if (reader.eat('?')) return [0, 1];
    const start = reader.position;
    if (!reader.eat('{')) return undefined;
    const counts = /^(0|[1-9]\d{0,8})(,(0|[1-9]\d{0,8})?)?$/.exec(reader.takeWhile(/[\d,]/));
    if (counts && reader.eat('}')) return [Number(counts[1]), Number(counts[2] ? (counts[3] ?? Infinity) : counts[1])];
    reader.position = start;
    return undefined;
  }

  private repeatLastItem([min, max]: [number, number], start: number, previousRepeat: number | undefined): void {
    const { reader } = this;
    const greedy = reader.eat('?') === this.has('U');
    const fail = (reason: string, from = start): Error =>
      reader.error(`invalid repeat ${reader.quote(from)}: ${reason}`, from);
    if (previousRepeat !== undefined) throw fail('put the first repeat in a group', previousRepeat);
    if (max < min) throw fail('its minimum is above its maximum');
    const count = max === Infinity ? min : max;
    if (count > MAX_REPEAT) throw fail(`a count may be at most ${MAX_REPEAT}`);
    const item = this.current.items.pop();
    if (!item) throw fail('there is nothing before it to repeat');
    const repeats = item.repeats * Math.max(count, 1);
    if (repeats > MAX_REPEAT) throw fail(`nested counts may multiply to at most ${MAX_REPEAT}`);
    const repetition = { min, max, greedy, isCounted: reader.since(start).startsWith('{') };
    const node = this.withinLimit(repeatLikeRe2(item.node, repetition, item.repetition), start);
    this.current.items.push({ node, repeats, repetition });
  }

  private openGroup(start: number): void {
    const { reader } = this;
    const outerFlags = this.flags;
    let captures = true;
    if (['?=', '?!', '?<=', '?<!'].some((opener) => reader.eat(opener))) {
      throw reader.error(`lookahead and lookbehind such as ${reader.quote(start)} are not supported`, start);
    } else if (reader.eat('?P<') || reader.eat('?<')) {
      if (!/^[\p{L}\p{Nl}\p{Mn}\p{Mc}\p{Nd}\p{Pc}]+$/u.test(reader.takeUntil('>') ?? '')) {
        throw reader.error('invalid group name: use letters, digits and `_`, and end it with `>`', start);
      }
    } else if (reader.eat('?')) {
      captures = false;
      if (this.parseFlags(start) === ')') return;
    }
    this.enclosing.push(this.current);
    this.current = { start, index: captures ? ++this.groupCount : 0, outerFlags, branches: [], items: [] };
  }

  /** Applies the flags after `(?` and returns the character that ended them. */
  private parseFlags(start: number): string {
    const { reader } = this;
    const on = reader.takeWhile(/[imsUR]/);
    const off = reader.eat('-') ? reader.takeWhile(/[imsUR]/) : undefined;
    const closer = reader.next();
    if (off === '' || (closer !== ':' && closer !== ')')) {
      throw reader.error(`invalid or unsupported group ${reader.quote(start)}: the flags are i, m, s, U and R`, start);
    }
    for (const flag of on) this.flags |= FLAG_BITS[flag as Flag];
    for (const flag of off ?? '') this.flags &= ~FLAG_BITS[flag as Flag];
    return closer;
  }

  private closeGroup(start: number): void {
    const outer = this.enclosing.pop();
    if (!outer) throw this.reader.error('unexpected `)`', start);
    const { branches, items, index } = this.current;
    const only = branches.length === 0 && items.length === 1 ? items[0] : undefined;
    const { node, repeats } = this.finishGroup();
    outer.items.push(index > 0 ? { node: group(node, index), repeats } : (only ?? { node, repeats }));
    this.flags = this.current.outerFlags;
    this.current = outer;
  }

  private finishBranch(): void {
    const { branches, items } = this.current;
    branches.push({ node: sequence(items.map((item) => item.node)), repeats: mostRepeats(items) });
    this.current.items = [];
  }

  private finishGroup(): Item {
    this.finishBranch();
    const { branches, start } = this.current;
    const node = choice(this.mergeSingleChars(branches.map((branch) => branch.node)));
    return { node: this.withinLimit(node, start), repeats: mostRepeats(branches) };
  }

  /** Turns `a|b|[cd]` into one class, as RE2 does. */
  private mergeSingleChars(branches: Node[]): Node[] {
    const merged: Node[] = [];
    for (let i = 0; i < branches.length;) {
      const run = new Set<Ranges>();
      const first = branches[i]!;
      for (let node = branches[i]; node?.kind === 'set' && node !== ANY_BYTE; node = branches[++i])
        run.add(node.ranges);
      if (run.size === 0) i++;
      merged.push(run.size > 1 ? this.setNode(union(run)) : first);
    }
    return merged;
  }

  private pushAnchor(text: looks.Look, line: looks.Look, crlfLine: looks.Look): void {
    this.push(assertion(!this.has('m') ? text : this.has('R') ? crlfLine : line));
  }

  private pushDot(): void {
    this.pushSet(complement(this.has('s') ? [] : rangesOf(this.has('R') ? '\n\n\r\r' : '\n\n')));
  }

  private pushChar(point: number): void {
    const key = this.has('i') ? ~point : point;
    const known = this.knownChars.get(key);
    const node = known ? this.counted(known) : this.setNode(key < 0 ? withAllCases([point, point]) : [point, point]);
    if (!known) this.knownChars.set(key, node);
    this.push(node);
  }

  private pushSet(ranges: Ranges): void {
    this.push(this.setNode(ranges));
  }

  private setNode(ranges: Ranges): Node {
    const key = ranges.join();
    let node = this.knownSets.get(key);
    if (!node) this.knownSets.set(key, (node = set(ranges, this.reader.isBytes)));
    return this.counted(node);
  }

  /** Counted here as well, so that a long run of large classes is refused before all of them are built. */
  private counted(node: Node): Node {
    this.setStates += node.size;
    if (this.setStates > MAX_STATES) throw this.tooLarge(this.reader.position);
    return node;
  }

  private push(node: Node): void {
    this.current.items.push({ node, repeats: 1 });
  }

  private has(flag: Flag): boolean {
    return (this.flags & FLAG_BITS[flag]) !== 0;
  }

  private withinLimit(node: Node, start: number): Node {
    if (node.size > MAX_STATES) throw this.tooLarge(start);
    return node;
  }

  private tooLarge(position: number): Error {
    return this.reader.error(`pattern too large: it needs more than ${MAX_STATES} automaton states`, position);
  }
}

function mostRepeats(items: readonly Item[]): number {
  return items.reduce((most, item) => Math.max(most, item.repeats), 1);
}
