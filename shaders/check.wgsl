// Checks a candidate's rule around its anchor. It may keep too much, never too little. CPU twin: src/cpu/assembly/verify.ts.

const FORWARD = 1u;
const BACKWARD = 0xffffffffu;

// Gives a verdict, or the row that it has come to.
fn run_dfa(dfa: u32, start: u32, direction: u32, limit: u32) -> u32 {
  var row = DFA_FIRST_ROW;
  var at = start;
  // Going back from position 0 wraps to above the length.
  for (var steps = 0u; steps < limit && at < params.length && row > MAYBE; steps++) {
    let byte = byte_at(at);
    row = tables[dfa + row + ((tables[dfa + (byte >> 2u)] >> ((byte & 3u) * 8u)) & 0xffu)];
    at += direction;
  }
  return row;
}

fn is_word(byte: u32) -> bool {
  return (byte | 0x20u) - 0x61u < 26u || byte - 0x30u < 10u || byte == 0x5fu;
}

fn check_literal(flags: u32, expected: u32, position: u32) -> bool {
  if ((flags & CHECK_NO_WORD_BEFORE) != 0u && is_word(byte_at(position - 1u))) { return false; }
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

fn may_start(check: u32, position: u32) -> bool {
  if (run_dfa(tables[check + VETO_BEHIND], position - 1u, BACKWARD, START_REACH) == REJECT
    && run_dfa(tables[check + VETO_AHEAD], position, FORWARD, START_REACH) == REJECT) { return false; }
  let ahead = tables[check + LABEL_AHEAD];
  if (ahead == 0u || run_dfa(ahead, position - 1u, FORWARD, START_REACH) != REJECT) { return true; }
  return run_dfa(tables[check + LABEL_BEHIND], position - 1u, BACKWARD, START_REACH) == MAYBE;
}

fn survives(item: Item) -> bool {
  let first = tables[tables[AT_CHECKS] + 2u * item.rule];
  let second = tables[tables[AT_CHECKS] + 2u * item.rule + 1u];
  if (!HAS_REGEXES || (HAS_LITERALS && (first & CHECK_LITERAL) != 0u)) { return check_literal(first, second, item.position); }
  if (run_dfa(first >> 1u, item.position - 1u, FORWARD, STEP_LIMIT) == REJECT) { return false; }
  if ((second & CHECK_START) != 0u) { return may_start(second - CHECK_START, item.position); }
  return second == 0u || run_dfa(second, item.position, BACKWARD, STEP_LIMIT) != REJECT;
}
