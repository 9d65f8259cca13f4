// Locate: a lane counts one segment at a time, and LINE_SEGMENTS of those make a word of `segments`: the line feeds in its
// high half, and the characters after the last of them in its low half. CPU twin: src/cpu/assembly/locate.ts.

var<workgroup> segment_counts: array<u32, WORKGROUP_SIZE>;

// The length of the character in these bytes, low byte first, which is 1 if it is invalid.
fn char_length(four: u32) -> u32 {
  let first = four & 0xffu;
  let length = announced_length(first);
  let unused = 4u - length;
  let are_continuations = (((four ^ 0x80808080u) & 0xc0c0c000u) << (8u * unused)) == 0u;
  let bits = ((first & (0x7fu >> length)) << 18u) | ((four << 4u) & 0x3f000u) | ((four >> 10u) & 0xfc0u) | ((four >> 24u) & 0x3fu);
  let point = bits >> (6u * unused);
  let shortest = 1u + u32(point >= 0x80u) + u32(point >= 0x800u) + u32(point >= 0x10000u);
  let is_valid = first <= 0xf4u && are_continuations && shortest == length && point <= 0x10ffffu && (point >> 11u) != 0x1bu;
  return select(1u, length, is_valid);
}

// How many bytes from `start` to `end` are later bytes of a character. A dispatch lasts as long as its slowest lane, so
// this reads whole words and never waits for one byte to find the next.
fn count_later_bytes(start: u32, end: u32) -> u32 {
  var count = 0u;
  var at = (max(start, 3u) - 3u) & ~3u;
  for (var word = word_at(at); at < end; at += 4u) {
    let next = word_at(min(at + 4u, params.length - 4u));
    for (var leads = word & (word << 1u) & HIGH_BITS; leads != 0u; leads &= leads - 1u) {
      let offset = firstTrailingBit(leads) >> 3u;
      let four = select(bytes_from(word, next, offset), word, offset == 0u);
      let low = max(at + offset + 1u, start);
      count += max(min(at + offset + char_length(four), end), low) - low;
    }
    word = next;
  }
  return count;
}

// The line feeds among 16 bytes, and the position after the last of them or else 0.
fn feeds_in(words: vec4<u32>, at: u32) -> vec2<u32> {
  let zeroed = words ^ vec4(0x0a0a0a0au);
  // The top bit of each byte that is a line feed.
  let feeds = ~(((zeroed & vec4(0x7f7f7f7fu)) + 0x7f7f7f7fu) | zeroed) & vec4(HIGH_BITS);
  let after = select(vec4(0u), at + vec4(1u, 5u, 9u, 13u) + (firstLeadingBit(feeds) >> vec4(3u)), feeds != vec4(0u));
  return vec2(dot(countOneBits(feeds), vec4(1u)), max(max(after.x, after.y), max(after.z, after.w)));
}

fn count_segment(start: u32) -> u32 {
  let end = start + params.segment_bytes;
  var lines = 0u;
  var line_start = start;
  var seen = vec4(0u);
  // Memory comes 32 bytes at a time, and may have left the cache by the next round.
  for (var at = start; at < end; at += 32u) {
    let early = text[at >> 4u];
    let late = text[(at >> 4u) + 1u];
    let first = feeds_in(early, at);
    let second = feeds_in(late, at + 16u);
    lines += first.x + second.x;
    line_start = max(line_start, max(first.y, second.y));
    seen |= early | late;
  }
  // Only the last line's characters count, and only beyond ASCII do they differ from its bytes.
  var columns = end - line_start;
  if (any((seen & vec4(HIGH_BITS)) != vec4(0u))) { columns -= count_later_bytes(line_start, end); }
  return (lines << 16u) | columns;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn locate(
  @builtin(local_invocation_index) lane: u32,
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) grid: vec3<u32>,
) {
  let count = line_count_words() * LINE_SEGMENTS;
  for (var first = group.x * WORKGROUP_SIZE; first < count; first += grid.x * WORKGROUP_SIZE) {
    let segment = first + lane;
    if (segment < count) { segment_counts[lane] = count_segment(segment * params.segment_bytes); }
    workgroupBarrier();
    if (segment < count && lane % LINE_SEGMENTS == 0u) {
      var total = 0u;
      for (var i = 0u; i < LINE_SEGMENTS; i++) {
        let own = segment_counts[lane + i];
        total = select(total, total & 0xffff0000u, own > 0xffffu) + own;
      }
      atomicStore(&segments[segment / LINE_SEGMENTS], total);
    }
    workgroupBarrier();
  }
  finish_lane(group.x * WORKGROUP_SIZE + lane);
}
