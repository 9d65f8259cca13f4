// Verify: checks each candidate at once, and hands the survivors to the host. Shader twin: check.wgsl.
import { announcedLength, byteAt, decodeAt, fold, mix, tableAt, tables, textEnd, textStart, wordAt } from './common';
import * as layout from './layout';

/** Takes `count` pairs of a position and a rule, and says whether it wants more. */
declare function takeSurvivors(pairs: usize, count: u32, candidates: u32): bool;

const CAPACITY: u32 = 1024;
const PAIRS = memory.data(8 * CAPACITY, 8);

let count: u32 = 0;
let candidates: u32 = 0;
let hasMarks = false;
export let gaveUp = false;

/**
 * Each number in a long line would read all that the last one did. So a search that found no label leaves a note of its
 * DFAs, of a place so far before its anchor, and of their rows there. A later one that gets there in those rows can stop.
 */
const NOTE_DISTANCE: u32 = 32;
const NOTE_COUNT: u32 = 64;
const NOTES = memory.data(16 * NOTE_COUNT, 16);

export function begin(wantsMarks: bool): void {
  hasMarks = wantsMarks;
  count = 0;
  candidates = 0;
  gaveUp = false;
  memory.fill(NOTES, 0, 16 * NOTE_COUNT);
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
      const check = second - layout.CHECK_START;
      if (!mayStart(check, at)) return;
      if (hasMarks && !mayHaveLabel(check, layout.NEARBY, at, layout.NEARBY_REACH)) rule += layout.UNLABELLED;
    } else if (second != 0 && !mayLead(second, at)) {
      return;
    }
  }
  store<u32>(PAIRS + 8 * count, at);
  store<u32>(PAIRS + 8 * count, rule, 4);
  if (++count == CAPACITY) flush();
}

function mayLead(dfa: u32, at: usize): bool {
  return runDfa(dfa, at, max(at - layout.STEP_LIMIT, textStart - 1), -1) != layout.REJECT;
}

function mayStart(check: u32, at: usize): bool {
  const lead = wordAt(tables, check + layout.LEAD);
  if (lead != 0) return mayLead(lead, at);
  if (
    readBack(wordAt(tables, check + layout.VETO_BEHIND), at - 1) == layout.REJECT &&
    readAhead(wordAt(tables, check + layout.VETO_AHEAD), at) == layout.REJECT
  )
    return false;
  return mayHaveLabel(check, layout.KEYED, at, layout.START_REACH);
}

/** Whether a label may lie within a pair of DFAs, and at most `reach` bytes back. */
function mayHaveLabel(check: u32, pair: u32, position: usize, reach: u32): bool {
  if (wordAt(tables, check + pair) == 0) return true;
  const ahead = tableAt(check + pair);
  const end = min(position + layout.START_REACH, textEnd);
  let row = layout.DFA_FIRST_ROW;
  let at = position - 1;
  while (row > layout.MAYBE && at < end) row = step(ahead, row, byteAt(at++));
  if (row != layout.REJECT) return true;
  const labels = tableAt(check + layout.LABELS);
  const behind = tableAt(check + pair + 1);
  const stop = max(position - reach, textStart);
  // The dense stage offers from two places in turn.
  const note = NOTES + 16 * ((((behind + (position >> 13)) * layout.HASH_FACTOR) >> 16) % NOTE_COUNT);
  // Only a search that starts after the noted one ends no further back.
  const notedAt = load<u32>(note) == behind && load<u32>(note, 4) + NOTE_DISTANCE < position ? load<u32>(note, 4) : 0;
  let label = layout.DFA_FIRST_ROW;
  let rowsToNote: u64 = 0;
  for (row = layout.DFA_FIRST_ROW; row > layout.MAYBE && label > layout.MAYBE && at > stop;) {
    const byte = byteAt(--at);
    label = step(labels, label, byte);
    if (at <= position) row = step(behind, row, byte);
    const rows = (u64(label) << 32) | row;
    if (at == position - NOTE_DISTANCE) rowsToNote = rows;
    if (at == notedAt && rows == load<u64>(note, 8)) break;
  }
  if (row == layout.MAYBE || label == layout.MAYBE) return true;
  store<u32>(note, behind);
  store<u32>(note, position - NOTE_DISTANCE, 4);
  store<u64>(note, rowsToNote, 8);
  return false;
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
    row = step(dfa, row, byteAt(at));
  }
  return row;
}

function step(dfa: usize, row: u32, byte: u32): u32 {
  return wordAt(dfa + (byteAt(dfa + byte) << 2), row);
}

function isWord(byte: u32): bool {
  return (byte | 0x20) - 0x61 < 26 || byte - 0x30 < 10 || byte == 0x5f;
}

function checkLiteral(flags: u32, expected: u32, start: usize): bool {
  if (flags & layout.CHECK_NO_WORD_BEFORE && isWord(byteAt(start - 1))) return false;
  if (flags & layout.CHECK_APART && isWord(byteAt(start - 1)) && !mayLead(wordAt(tables, layout.AT_APART), start))
    return false;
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
