/**
 * Builds the DFAs with which the kernels tell that a number has no label. One finds labels. The others come in pairs, ahead
 * and behind, and reject where no label could count any more. The first byte that each reads is the one on the far side of the anchor.
 */
import type { Anchor } from '../../regex/anchor.js';
import { choice, sequence, type Node } from '../../regex/ast.js';
import { parse } from '../../regex/parse.js';
import { spellingOf } from '../phrases.js';
import { buildCheckDfa } from './check-dfa.js';
import { Edges } from './trie.js';
import { MAYBE, REJECT } from './layout.js';
import { tableOf, type Next } from './step-table.js';

/** The end of a long label is rare enough. */
const MAX_LETTERS = 9;
const ROOT = 0;
const MAX_STATES = 2048;
const MAX_COUNTED_WORDS = 16;

type Steps = Record<string, readonly (readonly [RegExp, Next<string>])[]>;

const stepIn = (steps: Steps, state: string, char: string): Next<string> =>
  steps[state]!.find(([chars]) => chars.test(char))?.[1] ?? MAYBE;

/** Rejects where no words follow the number in its clause, or only another key does. */
// prettier-ignore
const AHEAD: Steps = {
  start: [[/["' :=]/, 'number']],
  number: [[/[,;|\t\r\n]/, REJECT], [/[A-Za-z_]/, 'word'], [/[ -~]/, 'number']],
  word: [[/[:=]/, REJECT], [/[\w.]/, 'word']],
};

/** Back from the number to its key or function, and from the start of a line to the end of any heading above. */
// prettier-ignore
const BEHIND: Steps = {
  anchor: [[/[^]/, 'start']],
  start: [[/"/, 'string'], [/'/, 'quoted'], [/ /, 'spaced'], [/[:=]/, 'signed']],
  // A table's cell would have doubled this quote, so `f("` is code.
  string: [[/[([]/, 'called'], [/\\/, 'escaped'], [/ /, 'spaced'], [/[:=]/, 'signed']],
  called: [[/\w/, 'line']],
  quoted: [[/\\/, 'escaped'], [/ /, 'spaced'], [/[:=]/, 'signed']],
  escaped: [[/ /, 'spaced'], [/[:=]/, 'signed']],
  spaced: [[/[:=]/, 'signed']],
  signed: [[/ /, 'key'], [/["'A-Za-z_]/, 'line']],
  key: [[/["'A-Za-z_]/, 'line']],
  line: [[/[\r\n]/, 'above'], [/[^]/, 'line']],
  above: [[/\s/, 'above'], [/[:{[>]/, 'line'], [/[^]/, REJECT]],
};

/** For a number that has a key of its own, as the ids in a log have. The host runs these too, so hits do not depend on who searched. */
export function buildKeyedDfas(): Uint32Array[] {
  return [
    tableOf<string>('start', (state, char) => stepIn(AHEAD, state, char)),
    tableOf<string>('anchor', (state, char) => stepIn(BEHIND, state, char)),
  ];
}

const re = String.raw;
const LINE = re`[^\r\n]*`;
const BREAK = re`[ \t\r\n]*[\r\n]`;
const ITEM = re`[ \t\r\n]*(?:[\x00-\x1f"][^\x00-\x1f"]*"|[\x00-\x1f'][^\x00-\x1f']*'|[\w.-]*),`;
/** All that `Keys` and `wordsBefore` read before a match, and more. */
const BEFORE = [
  // Its line, under one that opens a block.
  re`${LINE}(?:[{\[]|[:=>][ \t]*[|>+-]{0,2})${BREAK}${LINE}`,
  // A heading above a line that has no words before the match.
  re`(?:${LINE}[:=])?[^\r\n\d]*${BREAK}[^\r\nA-Za-z\d]*`,
  // A list in brackets, and one under dashes.
  re`${LINE}\[(?:${ITEM})+${BREAK}${LINE}`,
  re`${LINE}[:=>](?:${BREAK}[ \t]*-${LINE})+`,
].join('|');
const GAP_AFTER = re`[^,;|\t\r\n:=#\dA-Za-z]`;

export interface Nearby {
  readonly wordsAfter: number;
  /** The patterns that are tried at the anchor too, and need no label. */
  readonly others: readonly Node[];
}

/**
 * For any match. They cover all that its context can be but a table's header, so the host need not run them. A DFA lives
 * while it could still match, and these match only beyond ASCII, or where the match begins or ends within a word.
 */
export function buildNearbyDfas({ lead, rest }: Anchor, { wordsAfter, others }: Nearby): Uint32Array[] {
  const [behind, ahead] = [
    re`[A-Za-z]\B|[\x80-\xff](?:${BEFORE})`,
    re`\B[A-Za-z]|${GAP_AFTER}*(?:[A-Za-z]+${GAP_AFTER}+)${wordsAfter > MAX_COUNTED_WORDS ? '*' : `{0,${wordsAfter}}`}[\x80-\xff]`,
  ].map((pattern) => parse(pattern, { bytes: true }));
  return [
    buildCheckDfa(choice([sequence([rest, ahead!]), ...others]), false, MAX_STATES),
    buildCheckDfa(sequence([behind!, lead]), true, MAX_STATES),
  ];
}

/** What was read last, which tells where words start. `CAPITAL` is an upper-case letter before a lower-case one. */
const [GAP, LOWER, UPPER, CAPITAL] = [0, 1, 2, 3];

/** The kind of the last byte, and the nodes of the labels that are being read. */
type Reading = readonly [last: number, ...nodes: number[]];

/** Reads backward, and is undecided while it has met no label. */
export function buildLabelDfa(labels: readonly string[]): Uint32Array {
  const trie = new Edges();
  // A label that may go on in any way has a root of its own, as it can end anywhere.
  const openRoot = trie.add(ROOT, 0);
  /** By node: whether the label is whole there, so that a word must start. */
  const ends = new Map<number, boolean>();
  for (const label of labels) {
    const points = spellingOf(label).reverse();
    const isOpen = label.endsWith('*');
    const node = points.slice(0, MAX_LETTERS).reduce((at, point) => trie.add(at, point), isOpen ? openRoot : ROOT);
    ends.set(node, points.length <= MAX_LETTERS && ends.get(node) !== false);
  }
  const plural = trie.add(ROOT, 1);

  function read(reading: Reading, char: string): Next<Reading> {
    if (char > '\x7f') return MAYBE;
    const last = reading[0];
    const isCapital = char >= 'A' && char <= 'Z';
    const kind = char >= 'a' ? LOWER : !isCapital ? GAP : last === LOWER ? CAPITAL : UPPER;
    const isInWord = last === LOWER ? kind !== GAP : last === UPPER && kind === UPPER;
    const point = char.charCodeAt(0) | (isCapital ? 0x20 : 0);
    const next: [number, ...number[]] = [kind];
    const follow = (node: number): unknown => (node = trie.childOf(node, point)) !== ROOT && next.push(node);
    for (let i = 1; i < reading.length; i++) {
      const node = reading[i]!;
      const needsWordStart = ends.get(node);
      if (needsWordStart !== undefined && !(isInWord && needsWordStart)) return MAYBE;
      if (char === ' ') next.push(node);
      else if (node !== plural) follow(node);
    }
    if (char === ' ') return next;
    follow(openRoot);
    if (!isInWord || reading.includes(plural, 1)) follow(ROOT);
    if (!isInWord && point === 0x73) next.push(plural);
    return next;
  }

  return tableOf<Reading>([GAP], read, (char) => (/[A-Za-z\d,\x80]/.test(char) ? char : ' '));
}
