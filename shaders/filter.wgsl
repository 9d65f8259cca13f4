// Filter: one pass for all keys. A lane takes FILTER_BYTES positions at a time and offers the keys that start at
// them. Without TESTS_GRAMS it walks the trie from every byte. CPU twin: src/cpu/filter.ts.

fn child_of(node: u32, symbol: u32) -> u32 {
  let shift = edge_shift();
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
    for (var i = tables[list]; i < tables[list + 1u] && !gave_up; i++) { offer(KEY_ROUTE, tables[i], position); }
  }
}

fn walk_tries(position: u32) {
  for (var root = 0u; root < root_count(); root++) { walk_trie(root, position); }
}

fn bits_at(table: u32, bits: vec4<u32>) -> vec4<u32> {
  let at = table + (bits >> vec4(5u));
  return (vec4(tables[at.x], tables[at.y], tables[at.z], tables[at.w]) >> (bits & vec4(31u))) & vec4(1u);
}

// The four bytes from each of the four positions in `low`.
fn grams_in(low: u32, high: u32) -> vec4<u32> {
  return vec4(low, (low >> 8u) | (high << 24u), (low >> 16u) | (high << 16u), (low >> 24u) | (high << 8u)) | vec4(CASE_BITS);
}

// A bit for each of the FILTER_BYTES positions from `start` on at which a key may start.
fn test_grams(start: u32) -> u32 {
  let pairs = tables[AT_PAIRS];
  let grams = tables[AT_GRAMS];
  let shift = vec4(gram_shift());
  var found = 0u;
  var words = text[start >> 4u];
  var later = text[(start >> 4u) + 1u];
  let last = text[(start >> 4u) + 2u].x;
  for (var i = 0u; i < FILTER_BYTES; i += 4u) {
    let four = grams_in(words.x, words.y);
    var hits = bits_at(grams, (four * HASH_FACTOR) >> shift);
    if (HAS_PAIRS) { hits |= bits_at(pairs, four & vec4(0xffffu)); }
    found |= dot(hits, vec4(1u, 2u, 4u, 8u)) << i;
    words = vec4(words.yzw, later.x);
    later = vec4(later.yzw, last);
  }
  return found;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn filter_keys(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
  let stride = grid.x * WORKGROUP_SIZE * FILTER_BYTES;
  for (var start = params.segment_bytes + id.x * FILTER_BYTES; start < params.anchor_end; start += stride) {
    // Walks come after all the cheap tests, so that the lanes of a group diverge only once.
    var found = 0xffffffffu;
    if (TESTS_GRAMS) { found = test_grams(start); }
    for (; found != 0u && !gave_up; found &= found - 1u) {
      let position = start + firstTrailingBit(found);
      if (position >= params.anchor_end) { break; }
      walk_tries(position);
    }
  }
  finish_lane(id.x);
}
