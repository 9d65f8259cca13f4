// Where candidates go: to the frontier for the verify stage, or through the check at once. Survivors go to the ring,
// but an unlabelled one only marks its segment, and the sign of an escape may go to the screen stage first.

var<private> gave_up = false;
var<private> inline_count = 0u;
var<private> last_rule = 0u; // plus 1

// In the screen stage, what the lane has found in the decoded line.
var<private> noted = 0u;
const NOTED_ESCAPE = 1u;
const NOTED_OTHER = 2u;

fn is_sign_of(signs: u32, rule: u32) -> bool {
  return rule - params.first_sign < 32u && ((signs >> (rule - params.first_sign)) & 1u) != 0u;
}

fn keep(item: Item) {
  let slot = atomicAdd(&results.survivor_count, 1u);
  if (slot < params.ring_slots) { results.ring[slot] = item; }
  gave_up = gave_up || slot >= params.give_up_at;
}

fn keep_if_it_survives(item: Item) {
  let rule = checked_rule(item);
  if (rule == NO_RULE) { return; }
  if (rule >= UNLABELLED) {
    let segment = item.position / params.segment_bytes;
    atomicOr(&segments[line_count_words() + (segment >> 5u)], 1u << (segment & 31u));
    return;
  }
  if (is_sign_of(params.escape_signs | params.quoted_signs, rule)) {
    let slot = atomicAdd(&results.sign_count, 1u);
    if (slot < segment_count()) {
      atomicStore(&segments[signs_at() + slot], item.position);
      return;
    }
  }
  keep(Item(item.position, rule));
}

fn is_busy(rule: u32) -> bool {
  return ((params.busy_rules[(rule >> 7u) & 1u][(rule >> 5u) & 3u] >> (rule & 31u)) & 1u) != 0u;
}

// `route` is a constant at every call, so only one way is compiled.
fn offer(route: u32, rule: u32, position: u32) {
  if (route == ONLY_NOTE) {
    let survives = checked_rule(Item(position, rule)) != NO_RULE;
    if (survives) { noted |= select(NOTED_OTHER, NOTED_ESCAPE, is_sign_of(params.escape_signs, rule)); }
    return;
  }
  if (gave_up) { return; }
  last_rule = rule + 1u;
  if (route == CHECK_ALL || (route == CHECK_BUSY && is_busy(rule))) {
    inline_count++;
    keep_if_it_survives(Item(position, rule));
  } else {
    let slot = atomicAdd(&results.frontier_count, 1u);
    if (slot < params.frontier_slots) { frontier[slot] = Item(position, rule); }
    gave_up = slot >= params.give_up_at;
  }
}

// Ends every stage.
fn finish_lane(lane: u32) {
  if (inline_count > 0u) { atomicAdd(&results.inline_count, inline_count); }
  if (last_rule > 0u) { atomicStore(&results.samples[lane % SAMPLE_COUNT], last_rule); }
  if (lane == 0u) { atomicStore(&results.serial, params.serial); }
  // Mesa's software driver silently ends all loops of a lane after 65,535 rounds in total, which would lose hits.
  // This loop then stops early too, and the host runs the batch again in smaller parts.
  var rounds = 0u;
  for (var rest = params.segment_bytes; rest > 1u; rest >>= 1u) { rounds++; }
  if (rounds != firstLeadingBit(params.segment_bytes)) { atomicStore(&results.cut_short, 1u); }
}
