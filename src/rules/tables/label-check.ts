/**
 * Builds the two DFAs with which the kernels drop a number that has a key of its own and no label, as the ids in a log have.
 * The host runs them too, so the hits do not depend on who searched. Both say "maybe" wherever a label could count.
 */
import { spellingOf } from '../phrases.js';
import { Edges } from './trie.js';
import { MAYBE, REJECT } from './layout.js';
import { tableOf, type Next } from './step-table.js';

/** The end of a long label is rare enough. */
const MAX_LETTERS = 9;
const ROOT = 0;

type Steps = Record<string, readonly (readonly [RegExp, Next<string>])[]>;

const stepIn = (steps: Steps, state: string, char: string): Next<string> =>
  steps[state]!.find(([chars]) => chars.test(char))?.[1] ?? MAYBE;

/** Rejects where no words follow the number in its clause, or only another key does. It starts a byte early. */
// prettier-ignore
const AHEAD: Steps = {
  start: [[/["' :=]/, 'number']],
  number: [[/[,;|\t\r\n]/, REJECT], [/[A-Za-z_]/, 'word'], [/[ -~]/, 'number']],
  word: [[/[:=]/, REJECT], [/[\w.]/, 'word']],
};

/** Back from the number to its key or function, and from the start of a line to the end of any heading above. */
// prettier-ignore
const BEHIND: Steps = {
  start: [[/"/, 'string'], [/'/, 'quoted'], [/ /, 'spaced'], [/[:=]/, 'signed']],
  // A table's cell would have doubled this quote, so `f("` is code.
  string: [[/[([]/, 'called'], [/\\/, 'escaped'], [/ /, 'spaced'], [/[:=]/, 'signed']],
  called: [[/\w/, 'line']],
  quoted: [[/\\/, 'escaped'], [/ /, 'spaced'], [/[:=]/, 'signed']],
  escaped: [[/ /, 'spaced'], [/[:=]/, 'signed']],
  spaced: [[/[:=]/, 'signed']],
  signed: [[/ /, 'key'], [/["'A-Za-z_]/, 'line']],
  key: [[/["'A-Za-z_]/, 'line']],
  above: [[/\s/, 'above'], [/[:{[>]/, 'line'], [/[^]/, REJECT]],
};

export function buildAheadDfa(): Uint32Array {
  return tableOf<string>('start', (state, char) => stepIn(AHEAD, state, char));
}

/** What was read last, which tells where words start. `CAPITAL` is an upper-case letter before a lower-case one. */
const [GAP, LOWER, UPPER, CAPITAL] = ['g', 'l', 'u', 'c'];

/** On a line: the kind of the last byte, and the nodes of the labels that are being read. */
type Reading = readonly [last: string, ...nodes: number[]];

/** Reads backward. It rejects at the start of the line, and is undecided while it has met no label. */
export function buildBehindDfa(labels: readonly string[]): Uint32Array {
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

  function read([last, ...nodes]: Reading, char: string): Next<string | Reading> {
    if (char > '\x7f') return MAYBE;
    const kind = /[a-z]/.test(char) ? LOWER : !/[A-Z]/.test(char) ? GAP : last === LOWER ? CAPITAL : UPPER;
    const isInWord = last === LOWER ? kind !== GAP : last === UPPER && kind === UPPER;
    if (nodes.some((node) => ends.has(node) && !(isInWord && ends.get(node)))) return MAYBE;
    if (/[\r\n]/.test(char)) return 'above';
    if (!/[A-Za-z\d,]/.test(char)) return [GAP, ...nodes];
    const point = char.toLowerCase().charCodeAt(0);
    const from = [...nodes.filter((node) => node !== plural), openRoot];
    if (!isInWord || nodes.includes(plural)) from.push(ROOT);
    const next = from.map((node) => trie.childOf(node, point)).filter((node) => node !== ROOT);
    return [kind, ...next, ...(!isInWord && point === 0x73 ? [plural] : [])];
  }

  return tableOf<string | Reading>('start', (state, char) => {
    if (typeof state !== 'string') return read(state, char);
    const next = stepIn(BEHIND, state, char);
    return next === 'line' ? read([GAP], char) : next;
  });
}
