// Filter: one pass for all keys. A lane takes FILTER_BYTES positions at a time and adds the keys that start at them
// to the frontier. CPU twin: src/cpu/filter.ts.

fn child_of(node: u32, symbol: u32) -> u32 {
  let shift = tables[EDGE_SHIFT];
  let last_slot = 0xffffffffu >> shift;
  let first = mix_symbol(node, symbol) >> shift;
  for (var probe = 0u; probe <= last_slot; probe++) {
    let edge = tables[AT_EDGES] + EDGE_WORDS * ((first + probe) & last_slot);
    let child = tables[edge + 2u];
    if (child == 0u || (tables[edge] == node && tables[edge + 1u] == symbol)) { return child; }
  }
  return 0u;
}

fn walk_trie(root: u32, position: u32) {
  var node = root;
  var at = position;
  for (var depth = 0u; depth < MAX_KEY_SYMBOLS && at + 4u < params.length; depth++) {
    let folded = folded_at(at, root == TEXT_ROOT);
    at += folded.length;
    node = child_of(node, folded.symbol);
    if (node == 0u) { return; }
    let list = tables[AT_RULE_LISTS] + node;
    for (var i = tables[list]; i < tables[list + 1u] && !gave_up; i++) { add_to_frontier(tables[i], position); }
  }
}

// A bit for each of the FILTER_BYTES positions from `start` on at which a key may start.
fn test_grams(start: u32) -> u32 {
  let pairs = tables[AT_PAIRS];
  let grams = tables[AT_GRAMS];
  let shift = tables[GRAM_SHIFT];
  var found = 0u;
  var low = text[start / 4u] | CASE_BITS;
  for (var i = 0u; i < FILTER_BYTES; i += 4u) {
    let high = text[(start + i) / 4u + 1u] | CASE_BITS;
    let words = vec4(low, (low >> 8u) | (high << 24u), (low >> 16u) | (high << 16u), (low >> 24u) | (high << 8u));
    let hashes = (words * HASH_FACTOR) >> vec4(shift);
    let g = grams + (hashes >> vec4(5u));
    let p = pairs + ((words & vec4(0xffffu)) >> vec4(5u));
    let gram_bits = vec4(tables[g.x], tables[g.y], tables[g.z], tables[g.w]) >> (hashes & vec4(31u));
    let pair_bits = vec4(tables[p.x], tables[p.y], tables[p.z], tables[p.w]) >> (words & vec4(31u));
    found |= dot((gram_bits | pair_bits) & vec4(1u), vec4(1u, 2u, 4u, 8u)) << i;
    low = high;
  }
  return found;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
  let stride = grid.x * WORKGROUP_SIZE * FILTER_BYTES;
  for (var start = params.segment_bytes + id.x * FILTER_BYTES; start < params.anchor_end; start += stride) {
    // Walks come after all the cheap tests, so that the lanes of a group diverge only once.
    for (var found = test_grams(start); found != 0u && !gave_up; found &= found - 1u) {
      let position = start + firstTrailingBit(found);
      if (position >= params.anchor_end) { break; }
      for (var root = 0u; root < tables[ROOT_COUNT]; root++) { walk_trie(root, position); }
    }
  }
  report_if_cut_short();
}
