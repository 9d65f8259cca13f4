// Dense: shift-and over every byte, for rules without keys. A lane takes one segment and one group of windows, and
// offers the windows whose anchor lies in the segment. CPU twin: src/cpu/assembly/dense.ts.

// A generated kernel keeps its group's masks here.
var<workgroup> kept_masks: array<vec4<u32>, select(1u, 256u, KEEPS_MASKS)>;

// `at` is a multiple of 4.
fn four_words(at: u32) -> vec4<u32> {
  return table_rows[at >> 2u];
}

// `states` are one word's after each of the four bytes from `at` on, and `ended` has the last bits that any of them has.
fn offer_windows(owners: u32, states: vec4<u32>, ended: u32, at: u32, end: u32) {
  for (var bits = ended; bits != 0u; bits &= bits - 1u) {
    let bit = firstTrailingBit(bits);
    let owner = tables[owners + bit];
    for (var steps = dot((states >> vec4(bit)) & vec4(1u), vec4(1u, 2u, 4u, 8u)); steps != 0u; steps &= steps - 1u) {
      let anchor = at + firstTrailingBit(steps) + 1u - (owner & 15u);
      if (anchor < end) { offer(WINDOW_ROUTE, owner >> 4u, anchor); }
    }
  }
}

fn masks_of(group: u32, byte: u32) -> vec4<u32> {
  if (KEEPS_MASKS) { return kept_masks[byte]; }
  return four_words(group + 4u * byte);
}

fn run_group(index: u32, start: u32, end: u32) {
  let group = tables[AT_WINDOWS] + index * GROUP_WORDS;
  let first_bits = four_words(group + GROUP_FIRST_BITS);
  let last_bits = four_words(group + GROUP_LAST_BITS);
  // A window's first bit stands for the byte before its anchor.
  var state = first_bits & masks_of(group, byte_at(start - 1u));
  // The bytes from `at` on. Lanes are a segment apart, so each read of the text is a cache line of its own.
  var ahead = vec4(0u);
  for (var at = start; at < end + WINDOW_REACH && !gave_up; at += 4u) {
    if ((at & 15u) == 0u) { ahead = text[at >> 4u]; }
    var a = ((state << vec4(1u)) | first_bits) & masks_of(group, ahead.x & 0xffu);
    var b = ((a << vec4(1u)) | first_bits) & masks_of(group, (ahead.x >> 8u) & 0xffu);
    var c = ((b << vec4(1u)) | first_bits) & masks_of(group, (ahead.x >> 16u) & 0xffu);
    state = ((c << vec4(1u)) | first_bits) & masks_of(group, ahead.x >> 24u);
    ahead = ahead.yzwx;
    // Lanes that run together all pay for whatever is in the loop, so it looks once in four steps.
    let ended = (a | b | c | state) & last_bits;
    if ((ended.x | ended.y | ended.z | ended.w) == 0u) { continue; }
    for (var word = 0u; word < 4u; word++) {
      if (ended[word] == 0u) { continue; }
      offer_windows(group + GROUP_OWNERS + 32u * word, vec4(a[word], b[word], c[word], state[word]), ended[word], at, end);
    }
  }
}

@compute @workgroup_size(SCAN_SIZE)
fn dense(
  @builtin(global_invocation_id) id: vec3<u32>,
  @builtin(local_invocation_index) lane: u32,
  @builtin(num_workgroups) grid: vec3<u32>,
) {
  if (KEEPS_MASKS) {
    for (var i = lane; i < 256u; i += SCAN_SIZE) { kept_masks[i] = four_words(tables[AT_WINDOWS] + id.y * GROUP_WORDS + 4u * i); }
    workgroupBarrier();
  }
  let stride = grid.x * SCAN_SIZE * params.segment_bytes;
  for (var start = (id.x + 1u) * params.segment_bytes; start < params.anchor_end; start += stride) {
    run_group(id.y, start, min(start + params.segment_bytes, params.anchor_end));
  }
  finish_lane(id.x);
}
