// Dense: shift-and over every byte, for rules without keys. A lane takes one segment and one group of windows, and
// offers the windows whose anchor lies in the segment. CPU twin: src/cpu/assembly/dense.ts.

// `at` is a multiple of 4.
fn four_words(at: u32) -> vec4<u32> {
  return table_rows[at >> 2u];
}

fn offer_windows(owners: u32, ended: u32, at: u32, end: u32) {
  for (var bits = ended; bits != 0u; bits &= bits - 1u) {
    let owner = tables[owners + firstTrailingBit(bits)];
    let anchor = at + 1u - (owner & 15u);
    if (anchor < end) { offer(WINDOW_ROUTE, owner >> 4u, anchor); }
  }
}

fn run_group(index: u32, start: u32, end: u32) {
  let group = tables[AT_WINDOWS] + index * GROUP_WORDS;
  let first_bits = four_words(group + GROUP_FIRST_BITS);
  let last_bits = four_words(group + GROUP_LAST_BITS);
  // A window's first bit stands for the byte before its anchor.
  var state = first_bits & four_words(group + 4u * byte_at(start - 1u));
  var at = start;
  // The bytes from `at` on. Lanes are a segment apart, so each read of the text is a cache line of its own.
  var ahead = vec4(0u);
  while (at < end + WINDOW_REACH && !gave_up) {
    // The inner loop is kept to the bare step, since lanes that run together all pay for whatever is in it.
    var ended = vec4(0u);
    for (; at < end + WINDOW_REACH && all(ended == vec4(0u)); at++) {
      if ((at & 15u) == 0u) { ahead = text[at >> 4u]; }
      state = ((state << vec4(1u)) | first_bits) & four_words(group + 4u * (ahead.x & 0xffu));
      ahead = (ahead >> vec4(8u)) | (ahead.yzww << vec4(24u));
      ended = state & last_bits;
    }
    for (var i = 0u; i < 4u; i++) { offer_windows(group + GROUP_OWNERS + 32u * i, ended[i], at - 1u, end); }
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn dense(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
  let stride = grid.x * WORKGROUP_SIZE * params.segment_bytes;
  for (var start = (id.x + 1u) * params.segment_bytes; start < params.anchor_end; start += stride) {
    run_group(id.y, start, min(start + params.segment_bytes, params.anchor_end));
  }
  finish_lane(id.x);
}
