// Locate: a lane takes one segment at a time. It writes the line feeds in the high half of the segment's word, and the
// characters after the last of them in the low half. CPU twin: src/cpu/locate.ts.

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
  var lines = 0u;
  var columns = 0u;
  for (var at = start; at < start + params.segment_bytes; at += 4u) {
    let word = text[at >> 2u];
    let zeroed = word ^ 0x0a0a0a0au;
    // The top bit of each byte that is a line feed, and of each that starts a character.
    let feeds = ~(((zeroed & 0x7f7f7f7fu) + 0x7f7f7f7fu) | zeroed) & 0x80808080u;
    var starts = 0x80808080u;
    if ((word & 0x80808080u) != 0u) {
      for (var i = 0u; i < 4u; i++) { starts ^= u32(is_inside_char(at + i)) << (8u * i + 7u); }
    }
    if (feeds != 0u) {
      lines += countOneBits(feeds);
      columns = 0u;
      starts = (starts >> firstLeadingBit(feeds)) >> 1u;
    }
    columns += countOneBits(starts);
  }
  return (lines << 16u) | columns;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
  for (var segment = id.x; segment < params.length / params.segment_bytes; segment += grid.x * WORKGROUP_SIZE) {
    segments[segment] = count_segment(segment * params.segment_bytes);
  }
  report_if_cut_short();
}
