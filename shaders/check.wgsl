// Checks a candidate's rule around its anchor. It may keep too much, never too little. CPU twin: src/cpu/assembly/verify.ts.

const FORWARD = 1u;
const BACKWARD = 0xffffffffu;
const NO_RULE = 0xffffffffu;

// Each number in a long line reads far back. A lane that has read so much for labels leaves the rest to the host.
const MAX_LABEL_STEPS = 8192u;
var<private> label_steps = 0u;

fn step_dfa(dfa: u32, row: u32, byte: u32) -> u32 {
  return tables[dfa + row + ((tables[dfa + (byte >> 2u)] >> ((byte & 3u) * 8u)) & 0xffu)];
}

// For each byte, where its cell would be in a row at offset 0.
fn columns_of(dfa: u32, bytes: vec4<u32>) -> vec4<u32> {
  return dfa + ((words_at(dfa + (bytes >> vec4(2u))) >> ((bytes & vec4(3u)) * 8u)) & vec4(0xffu));
}

// Steps two DFAs, unless one has a verdict.
fn step_both(rows: vec2<u32>, columns: vec2<u32>) -> vec2<u32> {
  return select(rows, vec2(tables[columns.x + rows.x], tables[columns.y + rows.y]), min(rows.x, rows.y) > MAYBE);
}

// Gives a verdict, or the row that it has come to.
fn run_dfa(dfa: u32, start: u32, direction: u32, limit: u32) -> u32 {
  var row = DFA_FIRST_ROW;
  var at = start;
  // Going back from position 0 wraps to above the length.
  for (var steps = 0u; steps < limit && at < params.length && row > MAYBE; steps++) {
    row = step_dfa(dfa, row, byte_at(at));
    at += direction;
  }
  return row;
}

// A rule with a gap, such as `curl.*-u`, leaves a check undecided in each long line that has its key. A few cost the host
// less than the wait for a lane that reads on. So does a crowd, since the host reads once for all the keys in a stretch.
// That is also why the CPU has no twin of this.
const FEW_UNDECIDED = 512u;
const BYTES_PER_LONG_CHECK = 128u;

fn is_rejected(dfa: u32, start: u32, direction: u32, long_limit: u32) -> bool {
  let row = run_dfa(dfa, start, direction, STEP_LIMIT);
  if (row <= MAYBE || long_limit <= STEP_LIMIT) { return row == REJECT; }
  let place = atomicAdd(&results.undecided_count, 1u);
  let reads_on = place >= FEW_UNDECIDED && place < FEW_UNDECIDED + params.length / BYTES_PER_LONG_CHECK;
  return reads_on && run_dfa(dfa, start, direction, long_limit) == REJECT;
}

fn is_word(byte: u32) -> bool {
  return (byte | 0x20u) - 0x61u < 26u || byte - 0x30u < 10u || byte == 0x5fu;
}

fn check_literal(flags: u32, expected: u32, position: u32) -> bool {
  if ((flags & CHECK_NO_WORD_BEFORE) != 0u && is_word(byte_at(position - 1u))) { return false; }
  if ((flags & CHECK_APART) != 0u && is_word(byte_at(position - 1u))
    && run_dfa(tables[AT_APART], position, BACKWARD, STEP_LIMIT) == REJECT) { return false; }
  var hash = 0u;
  var at = position;
  for (var steps = flags >> CHECK_STEP_SHIFT; steps > 0u; steps--) {
    if (at + 4u >= params.length) { return false; }
    var next = Folded(byte_at(at), 1u);
    if ((flags & CHECK_FOLD) != 0u) { next = folded_at(at, (flags & CHECK_DECODE) != 0u); }
    hash = mix_symbol(hash, next.symbol);
    at += next.length;
  }
  return hash == expected && !((flags & CHECK_NO_WORD_AFTER) != 0u && is_word(byte_at(at)));
}

// Whether a label may lie within a pair of DFAs, and at most `reach` bytes back.
fn may_have_label(check: u32, pair: u32, position: u32, reach: u32) -> bool {
  let ahead = tables[check + pair];
  if (ahead == 0u) { return true; }
  var row = DFA_FIRST_ROW;
  var at = position - 1u;
  for (; row > MAYBE && at < min(position + START_REACH, params.length); at++) { row = step_dfa(ahead, row, byte_at(at)); }
  if (row != REJECT) { return true; }
  let labels = tables[check + LABELS];
  let behind = tables[check + pair + 1u];
  let stop = position - min(reach, position);
  var label = DFA_FIRST_ROW;
  for (row = DFA_FIRST_ROW; row > MAYBE && label > MAYBE && at > stop;) {
    // A dispatch lasts as long as its slowest lane, and the classes of a whole word need not wait for each other.
    if ((at & 3u) == 0u && at <= position && at - stop >= 4u) {
      at -= 4u;
      let bytes = (vec4(word_at(at)) >> vec4(24u, 16u, 8u, 0u)) & vec4(0xffu);
      let a = columns_of(labels, bytes);
      let b = columns_of(behind, bytes);
      let half = step_both(step_both(vec2(label, row), vec2(a.x, b.x)), vec2(a.y, b.y));
      let rows = step_both(step_both(half, vec2(a.z, b.z)), vec2(a.w, b.w));
      label = rows.x;
      row = rows.y;
      continue;
    }
    at--;
    let byte = byte_at(at);
    label = step_dfa(labels, label, byte);
    if (at <= position) { row = step_dfa(behind, row, byte); }
  }
  if (pair == NEARBY) { label_steps += position - min(at, position); }
  return row == MAYBE || label == MAYBE;
}

fn may_start(check: u32, position: u32) -> bool {
  let lead = tables[check + LEAD];
  if (lead != 0u) { return run_dfa(lead, position, BACKWARD, STEP_LIMIT) != REJECT; }
  if (run_dfa(tables[check + VETO_BEHIND], position - 1u, BACKWARD, START_REACH) == REJECT
    && run_dfa(tables[check + VETO_AHEAD], position, FORWARD, START_REACH) == REJECT) { return false; }
  return may_have_label(check, KEYED, position, START_REACH);
}

// The rule that a survivor goes to the host with, or `NO_RULE`.
fn checked_rule(item: Item, long_limit: u32) -> u32 {
  let first = tables[tables[AT_CHECKS] + 2u * item.rule];
  let second = tables[tables[AT_CHECKS] + 2u * item.rule + 1u];
  if (!HAS_REGEXES || (HAS_LITERALS && (first & CHECK_LITERAL) != 0u)) {
    return select(NO_RULE, item.rule, check_literal(first, second, item.position));
  }
  if (is_rejected(first >> 1u, item.position - 1u, FORWARD, long_limit)) { return NO_RULE; }
  if ((second & CHECK_START) == 0u) {
    return select(NO_RULE, item.rule, second == 0u || !is_rejected(second, item.position, BACKWARD, long_limit));
  }
  if (!may_start(second - CHECK_START, item.position)) { return NO_RULE; }
  if (label_steps > MAX_LABEL_STEPS) { return item.rule; }
  return item.rule + select(UNLABELLED, 0u, may_have_label(second - CHECK_START, NEARBY, item.position, NEARBY_REACH));
}
