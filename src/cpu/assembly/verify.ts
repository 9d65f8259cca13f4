// Verify: checks each candidate at once, and hands the survivors to the host. Shader twin: check.wgsl.
import { announcedLength, byteAt, decodeAt, fold, mix, tableAt, tables, textEnd, textStart, wordAt } from './common';
import * as layout from './layout';

/** Takes `count` pairs of a position and a rule, and says whether it wants more. */
declare function takeSurvivors(pairs: usize, count: u32, candidates: u32): bool;

const CAPACITY: u32 = 1024;
const PAIRS = memory.data(8 * CAPACITY, 8);

let count: u32 = 0;
let candidates: u32 = 0;
export let gaveUp = false;

export function begin(): void {
  count = 0;
  candidates = 0;
  gaveUp = false;
}

export function flush(): void {
  gaveUp = !takeSurvivors(PAIRS, count, candidates);
  count = 0;
  candidates = 0;
}

export function offer(rule: u32, at: usize): void {
  if (gaveUp) return;
  candidates++;
  const first = wordAt(tableAt(layout.AT_CHECKS), 2 * rule);
  const second = wordAt(tableAt(layout.AT_CHECKS), 2 * rule + 1);
  if (first & layout.CHECK_LITERAL) {
    if (!checkLiteral(first, second, at)) return;
  } else {
    if (runDfa(first >> 1, at - 1, min(at - 1 + layout.STEP_LIMIT, textEnd), 1) == layout.REJECT) return;
    if (second & layout.CHECK_START) {
      if (!mayStart(second - layout.CHECK_START, at)) return;
    } else if (second != 0 && runDfa(second, at, max(at - layout.STEP_LIMIT, textStart - 1), -1) == layout.REJECT) {
      return;
    }
  }
  store<u32>(PAIRS + 8 * count, at);
  store<u32>(PAIRS + 8 * count, rule, 4);
  if (++count == CAPACITY) flush();
}

function mayStart(check: u32, at: usize): bool {
  if (
    readBack(wordAt(tables, check + layout.VETO_BEHIND), at - 1) == layout.REJECT &&
    readAhead(wordAt(tables, check + layout.VETO_AHEAD), at) == layout.REJECT
  )
    return false;
  const ahead = wordAt(tables, check + layout.LABEL_AHEAD);
  if (ahead == 0 || readAhead(ahead, at - 1) != layout.REJECT) return true;
  return readBack(wordAt(tables, check + layout.LABEL_BEHIND), at - 1) == layout.MAYBE;
}

function readAhead(dfa: u32, from: usize): u32 {
  return runDfa(dfa, from, min(from + layout.START_REACH, textEnd), 1);
}

function readBack(dfa: u32, from: usize): u32 {
  return runDfa(dfa, from, max(from - layout.START_REACH, textStart - 1), -1);
}

/** Gives a verdict, or the row that it has come to. */
function runDfa(offset: u32, from: usize, stop: usize, direction: i32): u32 {
  const dfa = tables + (offset << 2);
  let row = layout.DFA_FIRST_ROW;
  for (let at = from; at != stop && row > layout.MAYBE; at += direction) {
    row = wordAt(dfa + (byteAt(dfa + byteAt(at)) << 2), row);
  }
  return row;
}

function isWord(byte: u32): bool {
  return (byte | 0x20) - 0x61 < 26 || byte - 0x30 < 10 || byte == 0x5f;
}

function checkLiteral(flags: u32, expected: u32, start: usize): bool {
  if (flags & layout.CHECK_NO_WORD_BEFORE && isWord(byteAt(start - 1))) return false;
  let hash: u32 = 0;
  let at = start;
  for (let steps = flags >> layout.CHECK_STEP_SHIFT; steps > 0; steps--) {
    if (at + 4 >= textEnd) return false;
    let symbol = byteAt(at);
    const length = flags & layout.CHECK_DECODE ? announcedLength(symbol) : 1;
    if (flags & layout.CHECK_FOLD) symbol = fold(decodeAt(at, length));
    hash = mix(hash, symbol);
    at += length;
  }
  return hash == expected && !(flags & layout.CHECK_NO_WORD_AFTER && isWord(byteAt(at)));
}
