// Screen: most lines with an escape hold nothing. A workgroup takes the sign of one, decodes its line into `text`, which
// in this program is workgroup memory, and runs the filter and the windows over that. Only if they find a candidate does the
// sign go to the ring. The host screens what it gets again, so there is no CPU twin.

@group(0) @binding(1) var<storage, read> batch: array<vec4<u32>>;

// The line starts at params.segment_bytes, as the first input of a batch does, and has padding on both sides.
const TEXT_ROWS = 96u;
var<workgroup> text: array<vec4<u32>, TEXT_ROWS>;
const TRAILING_BYTES = STEP_LIMIT + 48u;

// Escapes within escapes are undone too, up to so many.
const MAX_ROUNDS = 3u;

// Lane 0 writes these. `line` is a start and an end.
var<workgroup> line: vec2<u32>;
var<workgroup> line_count: u32;
var<workgroup> verdict: u32;
var<workgroup> noted_by_any: atomic<u32>;

fn batch_byte(position: u32) -> u32 {
  return (batch[position >> 4u][(position >> 2u) & 3u] >> ((position & 3u) * 8u)) & 0xffu;
}

fn put_byte(position: u32, byte: u32) {
  let word = &text[position >> 4u];
  (*word)[(position >> 2u) & 3u] = insertBits((*word)[(position >> 2u) & 3u], byte, (position & 3u) * 8u, 8u);
}

// Host twins of this and line_around: src/worker/decoding/cells.ts.
fn is_in_line(byte: u32) -> bool {
  return byte >= 0x20u || byte == 9u || byte == ESC;
}

// Whether a byte of the batch is the CR or LF of a soft line break.
fn is_soft_break(position: u32) -> bool {
  let feed = position + u32(batch_byte(position) == CR);
  return batch_byte(feed) == LF && batch_byte(feed - 1u - u32(batch_byte(feed - 1u) == CR)) == EQUALS;
}

// Empty if the line is left to the host.
fn line_around(position: u32, joins: bool) -> vec2<u32> {
  let most = 16u * TEXT_ROWS - min(params.segment_bytes + TRAILING_BYTES, 16u * TEXT_ROWS);
  var start = position;
  var end = position;
  while (end - start < most && (is_in_line(batch_byte(start - 1u)) || (joins && is_soft_break(start - 1u)))) { start--; }
  for (; end - start < most; end++) {
    if (is_in_line(batch_byte(end))) { continue; }
    if (!joins || !is_soft_break(end)) { return vec2(start, end); }
    // After an input's last byte, the line feed is padding. More follows, or else the four bytes before a piece.
    let may_be_padding = batch_byte(end + 1u) == LF || (end + 5u) % params.segment_bytes == 0u;
    if (batch_byte(end) == LF && may_be_padding) { break; }
  }
  return vec2(0u);
}

// Decodes `text` from `start` to `end`, moves it to its place and returns its new end, or 0 to leave it to the host.
fn decode_line(start: u32, end: u32, is_quoted: bool) -> u32 {
  var to = params.segment_bytes;
  for (var at = start; at < end;) {
    let byte = byte_at(at);
    var escape = escape_at(at, byte, is_quoted);
    // An earlier round may have left several lines.
    if (escape.length == 0u) { escape = byte_escape(1u, select(LF, byte, is_in_line(byte))); }
    if (escape.count == UNSURE) { return 0u; }
    for (var i = 0u; i < escape.count; i++) { put_byte(to + i, (escape.bytes >> (8u * i)) & 0xffu); }
    to += escape.count;
    at += escape.length;
  }
  for (var at = to; at < ((end + 15u) & ~15u); at++) { put_byte(at, LF); }
  return to;
}

// Sets `noted` for this lane's share of the line.
fn search_line(lane: u32, end: u32) {
  noted = 0u;
  for (var at = params.segment_bytes + lane; at < end && root_count() > 0u; at += WORKGROUP_SIZE) { try_start(at); }
  let strides = (end + WINDOW_REACH + 7u - params.segment_bytes) / 8u;
  for (var i = lane; i < strides * window_group_count(); i += WORKGROUP_SIZE) {
    offer_windows(group_at(i / strides), params.segment_bytes + 8u * (i % strides));
  }
}

// Whether the line may give a hit. All lanes call it.
fn may_hide_hit(lane: u32, position: u32, is_quoted: bool) -> bool {
  if (lane == 0u) { line = line_around(position, is_quoted); }
  let span = workgroupUniformLoad(&line);
  if (span.y == 0u) { return true; }
  let shift = (span.x & ~15u) - params.segment_bytes;
  for (var row = lane; row < TEXT_ROWS; row += WORKGROUP_SIZE) {
    text[row] = vec4(LF * EACH_BYTE);
    if (16u * row >= params.segment_bytes && 16u * row + shift < span.y) { text[row] = batch[(16u * row + shift) >> 4u]; }
  }
  workgroupBarrier();
  var own = span - shift;
  for (var round = 0u; round < MAX_ROUNDS; round++) {
    if (lane == 0u) { line = vec2(params.segment_bytes, decode_line(own.x, own.y, is_quoted && round == 0u)); }
    own = workgroupUniformLoad(&line);
    if (own.y == 0u) { break; }
    search_line(lane, own.y);
    if (noted != 0u) { atomicOr(&noted_by_any, noted); }
    workgroupBarrier();
    if (lane == 0u) { verdict = atomicExchange(&noted_by_any, 0u); }
    let found = workgroupUniformLoad(&verdict);
    if (found != NOTED_ESCAPE) { return found != 0u; }
  }
  return true;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn screen(
  @builtin(local_invocation_index) lane: u32,
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) grid: vec3<u32>,
) {
  if (lane == 0u) { line_count = min(atomicLoad(&results.sign_count), segment_count()); }
  let count = workgroupUniformLoad(&line_count);
  for (var i = group.x; i < count; i += grid.x) {
    let position = atomicLoad(&segments[signs_at() + i]);
    let is_quoted = batch_byte(position) == EQUALS;
    let rule = params.first_sign + firstTrailingBit(select(params.escape_signs, params.quoted_signs, is_quoted));
    if (may_hide_hit(lane, position, is_quoted) && lane == 0u) { keep(Item(position, rule)); }
  }
  finish_lane(group.x * WORKGROUP_SIZE + lane);
}
