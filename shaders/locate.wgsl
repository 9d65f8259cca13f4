// Locate: a lane takes one segment at a time. It writes the line feeds in the high half of the segment's word, and the
// characters after the last of them in the low half. CPU twin: wasm/locate.ts.

fn is_continuation(position: u32) -> bool {
  return (byte_at(position) & 0xc0u) == 0x80u;
}

// The length of the character that starts here, which is 1 if it is invalid.
fn char_length(position: u32) -> u32 {
  let first = byte_at(position);
  if (first < 0xc2u || first > 0xf4u) { return 1u; }
  let length = announced_length(first);
  for (var i = 1u; i < length; i++) {
    if (!is_continuation(position + i)) { return 1u; }
  }
  let point = decode_at(position, length);
  let shortest = 1u + u32(point >= 0x80u) + u32(point >= 0x800u) + u32(point >= 0x10000u);
  return select(1u, length, shortest == length && point <= 0x10ffffu && (point >> 11u) != 0x1bu);
}

fn is_inside_char(position: u32) -> bool {
  if (!is_continuation(position)) { return false; }
  for (var back = 1u; back < 4u && back <= position; back++) {
    if (!is_continuation(position - back)) { return char_length(position - back) > back; }
  }
  return false;
}

fn count_segment(start: u32) -> u32 {
  let end = start + params.segment_bytes;
  var lines = 0u;
  var line_start = start;
  var high_bits = 0u;
  for (var at = start; at < end; at += 16u) {
    let words = text[at >> 4u];
    let zeroed = words ^ vec4(0x0a0a0a0au);
    // The top bit of each byte that is a line feed.
    let feeds = ~(((zeroed & vec4(0x7f7f7f7fu)) + 0x7f7f7f7fu) | zeroed) & vec4(0x80808080u);
    let after_feeds = select(vec4(0u), at + vec4(1u, 5u, 9u, 13u) + (firstLeadingBit(feeds) >> vec4(3u)), feeds != vec4(0u));
    lines += dot(countOneBits(feeds), vec4(1u));
    line_start = max(line_start, max(max(after_feeds.x, after_feeds.y), max(after_feeds.z, after_feeds.w)));
    high_bits |= words.x | words.y | words.z | words.w;
  }
  // Only the last line's characters count, and only beyond ASCII do they differ from its bytes.
  var columns = end - line_start;
  for (var at = select(line_start, end, (high_bits & 0x80808080u) == 0u); at < end; at++) {
    columns -= u32(is_inside_char(at));
  }
  return (lines << 16u) | columns;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn locate(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
  for (var segment = id.x; segment < params.length / params.segment_bytes; segment += grid.x * WORKGROUP_SIZE) {
    segments[segment] = count_segment(segment * params.segment_bytes);
  }
  finish_lane(id.x);
}
