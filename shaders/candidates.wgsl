// Where candidates go: to the frontier for the verify stage, or through the check at once. Survivors go to the ring,
// but an unlabelled one only marks its segment, and a sign may go to the screen stage first.

var<private> gave_up = false;
var<private> inline_count = 0u;
var<private> last_rule = 0u; // plus 1

// In the screen stage, what the lane has found in the decoded text.
var<private> noted = 0u;
const NOTED_RULE = 1u;
const NOTED_ESCAPE = 2u;
const NOTED_OTHER_SIGN = 4u;

// 0 for all but the signs that go to the screen stage.
fn screen_of(rule: u32) -> u32 {
  let sign = rule - params.first_sign;
  return select(0u, (params.screens[min(sign >> 3u, 2u)] >> (4u * (sign & 7u))) & 15u, sign < 24u);
}

fn keep(item: Item) {
  let slot = atomicAdd(&results.survivor_count, 1u);
  if (slot < params.ring_slots) { results.ring[slot] = item; }
  gave_up = gave_up || slot >= params.give_up_at;
}

fn keep_if_it_survives(item: Item) {
  let rule = checked_rule(item, params.step_limit);
  if (rule == NO_RULE) { return; }
  if (rule >= UNLABELLED) {
    let segment = item.position / params.segment_bytes;
    atomicOr(&segments[line_count_words() + (segment >> 5u)], 1u << (segment & 31u));
    return;
  }
  if (screen_of(rule) != 0u) {
    let slot = atomicAdd(&results.sign_count, 1u);
    if (slot < sign_slots()) {
      atomicStore(&segments[signs_at() + 2u * slot], item.position);
      atomicStore(&segments[signs_at() + 2u * slot + 1u], rule);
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
    let as_sign = select(NOTED_OTHER_SIGN, NOTED_ESCAPE, screen_of(rule) == SCREEN_ESCAPES);
    if (checked_rule(Item(position, rule), STEP_LIMIT) != NO_RULE) { noted |= select(as_sign, NOTED_RULE, rule < params.first_sign); }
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
