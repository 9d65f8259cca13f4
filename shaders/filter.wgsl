// Filter: one pass for all keys. A lane takes FILTER_BYTES positions at a time and offers the keys that start at
// them. Without TESTS_GRAMS it walks the trie from every byte. CPU twin: src/cpu/assembly/filter.ts.

// Per byte, 1 if a key's gram can have it. Text with other bytes is spared its look-up in a table too large for the cache.
var<workgroup> alphabet: array<u32, select(1u, 256u, TESTS_ALPHABET)>;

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

fn has_pairs() -> bool {
  return HAS_PAIRS && params.has_pairs != 0u;
}

fn gram_mask() -> u32 {
  return 0xffffffffu >> (32u - 8u * gram_bytes());
}

// The four bytes from `offset` on, of the eight in two words. The offset is from 1 to 4.
fn bytes_from(low: u32, high: u32, offset: u32) -> u32 {
  return ((low >> 8u) >> (8u * offset - 8u)) | (high << (32u - 8u * offset));
}

// A bit for each of the four bytes that is in the alphabet.
fn in_alphabet(word: u32) -> u32 {
  if (!TESTS_ALPHABET) { return 15u; }
  let bytes = (vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
  return dot(vec4(alphabet[bytes.x], alphabet[bytes.y], alphabet[bytes.z], alphabet[bytes.w]), vec4(1u, 2u, 4u, 8u));
}

// A byte for each of the four positions in `low`: its gram's entry in the gram table. `known` is `in_alphabet` of both words.
fn gram_entries(low: u32, high: u32, known: u32) -> u32 {
  let four = vec4(low, bytes_from(low, high, 1u), bytes_from(low, high, 2u), bytes_from(low, high, 3u)) | vec4(CASE_BITS);
  let slots = ((four & vec4(gram_mask())) * HASH_FACTOR) >> vec4(gram_shift());
  let whole = vec4((1u << gram_bytes()) - 1u);
  let may_be_key = vec4(!TESTS_ALPHABET) | (((vec4(known) >> vec4(0u, 1u, 2u, 3u)) & whole) == whole);
  let words = words_at(tables[AT_GRAMS] + select(vec4(0u), slots >> vec4(2u), may_be_key));
  var entries = select(vec4(0u), (words >> ((slots & vec4(3u)) * 8u)) & vec4(0xffu), may_be_key);
  if (has_pairs()) { entries |= pair_entries(four); }
  return dot(entries, vec4(1u, 1u << 8u, 1u << 16u, 1u << 24u));
}

// GRAM_SHORT for each word whose first two bytes start a key that is no longer.
fn looked_up_pairs(four: vec4<u32>) -> vec4<u32> {
  let pairs = words_at(tables[AT_PAIRS] + ((four & vec4(0xffffu)) >> vec4(5u)));
  return (pairs >> (four & vec4(31u))) & vec4(GRAM_SHORT);
}

fn words_at(at: vec4<u32>) -> vec4<u32> {
  return vec4(tables[at.x], tables[at.y], tables[at.z], tables[at.w]);
}

const EACH_BYTE = 0x01010101u;

// A lane on its way through its positions, with the text that lies ahead of it.
struct Pass { words: vec4<u32>, later: vec4<u32>, last: vec4<u32>, unconditional: u32, known: u32, entries: vec3<u32>, found: u32 }

// A position is decided two rounds after its own entry was read. The first two rounds' bits are shifted out.
fn filter_round(before: Pass) -> Pass {
  let words = before.words;
  let known = (before.known >> 4u) | (in_alphabet(words.y) << 4u);
  let entries = vec3(before.entries.yz, gram_entries(words.x, words.y, known));
  let second = bytes_from(entries.x, entries.y, gram_bytes());
  let third = bytes_from(entries.y, entries.z, 2u * gram_bytes() - 4u);
  let followers = (bytes_from(entries.x, entries.y, 1u) & (GRAM_OVERLAPPING * EACH_BYTE))
    | (second & (GRAM_SECOND_OF_TWO * EACH_BYTE))
    | (second & (third >> 1u) & (GRAM_SECOND_OF_THREE * EACH_BYTE));
  let firsts = entries.x & ((followers >> 3u) | before.unconditional);
  let passed = ((firsts + GRAM_FIRSTS * EACH_BYTE) >> 4u) & EACH_BYTE;
  // The product gathers the four bits at the top.
  let found = (before.found >> 4u) | ((passed * 0x10204080u) & 0xf0000000u);
  let later = vec4(before.later.yzw, before.last.x);
  return Pass(vec4(words.yzw, before.later.x), later, before.last.yzwx, before.unconditional, known, entries, found);
}

// A bit for each of the FILTER_BYTES positions from `start` on at which a key may start.
fn key_starts(start: u32) -> u32 {
  let words = text[start >> 4u];
  let later = text[(start >> 4u) + 1u];
  let last = text[(start >> 4u) + 2u];
  let is_ascii = all(((words | later | last) & vec4(HIGH_BITS)) == vec4(0u));
  let unconditional = select(GRAM_FIRSTS, GRAM_SHORT, is_ascii) * EACH_BYTE;
  return filter_rounds(Pass(words, later, last, unconditional, in_alphabet(words.x) << 4u, vec3(0u), 0u)).found;
}

fn gram_at(position: u32) -> u32 {
  let before = position - 1u;
  let low = text[before >> 4u][(before >> 2u) & 3u];
  let high = text[(before + 4u) >> 4u][((before >> 2u) + 1u) & 3u];
  return (bytes_from(low, high, (before & 3u) + 1u) | CASE_BITS) & gram_mask();
}

// Whether the text here may be the prefix of one key, where the gram table may have taken each gram from another.
fn has_prefix(position: u32) -> bool {
  let first = gram_at(position);
  let second = gram_at(position + gram_bytes());
  let third = gram_at(position + 2u * gram_bytes());
  if ((first & HIGH_BITS) == 0u && ((second | third) & HIGH_BITS) != 0u) { return true; }
  if (has_pairs() && ((tables[tables[AT_PAIRS] + ((first & 0xffffu) >> 5u)] >> (first & 31u)) & 1u) != 0u) { return true; }
  let one = mix_symbol(0u, first);
  let two = mix_symbol(one, second);
  let hashes = vec4(one, mix_symbol(one, second & 0xffu), two, mix_symbol(two, third));
  let mixed = hashes ^ (hashes >> vec4(15u));
  let bits = (vec4(1u) << (mixed & vec4(31u))) | (vec4(1u) << ((mixed >> vec4(5u)) & vec4(31u)));
  return any((words_at(tables[AT_PREFIXES] + (hashes >> vec4(tables[PREFIX_SHIFT]))) & bits) == bits);
}

fn try_start(position: u32) {
  if (position < params.anchor_end && !gave_up && (!TESTS_GRAMS || has_prefix(position))) { walk_tries(position); }
}

@compute @workgroup_size(SCAN_SIZE)
fn filter_keys(
  @builtin(local_invocation_index) lane: u32,
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) grid: vec3<u32>,
) {
  if (TESTS_ALPHABET) {
    for (var i = lane; i < 256u; i += SCAN_SIZE) { alphabet[i] = (tables[ALPHABET + ((i | 0x20u) >> 5u)] >> (i & 31u)) & 1u; }
    workgroupBarrier();
  }
  const ROW = SCAN_SIZE * FILTER_BYTES;
  // Keys come in bursts, which would overflow a pool. So the rows of a tile lie far apart.
  let tile_count = (params.anchor_end + ROW * TILE_ROWS - 1u) / (ROW * TILE_ROWS);
  for (var tile = group.x; tile < tile_count; tile += grid.x) {
    for (var start = params.segment_bytes + tile * ROW + lane * FILTER_BYTES; start < params.anchor_end; start += tile_count * ROW) {
      var found = 0xffffffffu;
      if (TESTS_GRAMS) { found = pool_starts(start, key_starts(start), 1u); }
      for (; found != 0u && !gave_up; found &= found - 1u) { try_start(start + firstTrailingBit(found)); }
    }
    if (POOLS_STARTS) {
      let count = take_pool(lane);
      for (var i = lane; i < count; i += SCAN_SIZE) { try_start(starts[i]); }
      workgroupBarrier();
    }
  }
  finish_lane(group.x * SCAN_SIZE + lane);
}
