// Screen: most encoded runs hold nothing. A workgroup takes the sign of one, decodes it into `text`, which in this program is
// workgroup memory, and runs the filter and the windows over that. Only if they find a candidate does the sign go to the
// ring. The host screens what it gets again, in src/worker/decoding/run-screen.ts, so the CPU's kernels have no twin of this.

@group(0) @binding(1) var<storage, read> batch: array<vec4<u32>>;

// Decoded text starts at params.segment_bytes, as the first input of a batch does, and has padding on both sides.
const TEXT_ROWS = 256u;
var<workgroup> text: array<vec4<u32>, TEXT_ROWS>;
const TRAILING_BYTES = STEP_LIMIT + 48u;

// Escapes within a run are undone too, up to so many.
const MAX_ROUNDS = 3u;

// Lane 0 writes these for the others. A span is a start and an end.
var<workgroup> shared_sign: Item;
var<workgroup> shared_span: vec2<u32>;
var<workgroup> shared_word: u32;
var<workgroup> noted_by_any: atomic<u32>;
// How far a span grows backward and forward.
var<workgroup> reach: array<atomic<u32>, 2>;

// Lane 0 writes `text` a word at a time. It has come as far as `written`, and `pending` has the bytes of the last word.
var<private> written = 0u;
var<private> pending = 0u;

// In place of a screen: the line around a run, which only a line feed ends.
const AROUND = 0u;

fn batch_byte(position: u32) -> u32 {
  return (batch[position >> 4u][(position >> 2u) & 3u] >> ((position & 3u) * 8u)) & 0xffu;
}

fn is_in_line(byte: u32) -> bool {
  return byte >= 0x20u || byte == 9u || byte == ESC;
}

// Host twins: runs.ts and cells.ts in src/worker/decoding.
fn is_in_run(byte: u32, screen: u32) -> bool {
  if (screen == AROUND) { return byte != LF; }
  if (screen == SCREEN_HEX) { return hex_digit(byte) != NO_DIGIT; }
  if (screen == SCREEN_BASE64) { return base64_digit(byte) != NO_DIGIT; }
  if (screen != SCREEN_PERCENT) { return is_in_line(byte); }
  return byte > 0x20u && all(vec4(byte) != vec4(0x22u, 0x27u, 0x3cu, 0x3eu)) && byte != 0x60u && byte != 0x7fu; // " ' < > `
}

// Whether a byte of the batch is the CR or LF of a soft line break.
fn is_soft_break(position: u32) -> bool {
  let feed = position + u32(batch_byte(position) == CR);
  return batch_byte(feed) == LF && batch_byte(feed - 1u - u32(batch_byte(feed - 1u) == CR)) == EQUALS;
}

// After an input's last byte, the line feed is padding. More follows, or else the four bytes before a piece.
fn may_be_padding(position: u32) -> bool {
  return batch_byte(position) == LF && (batch_byte(position + 1u) == LF || (position + 5u) % params.segment_bytes == 0u);
}

fn goes_on_at(position: u32, screen: u32) -> bool {
  return is_in_run(batch_byte(position), screen) || (screen == SCREEN_QUOTED && is_soft_break(position) && !may_be_padding(position));
}

// Grows a span by at most `most` on either side. All lanes call it.
fn grown(lane: u32, span: vec2<u32>, screen: u32, most: u32) -> vec2<u32> {
  if (lane < 2u) { atomicStore(&reach[lane], most); }
  workgroupBarrier();
  let side = lane & 1u;
  for (var i = lane >> 1u; i < atomicLoad(&reach[side]); i += WORKGROUP_SIZE / 2u) {
    if (!goes_on_at(select(span.x - 1u - min(i, span.x - 1u), span.y + i, side == 1u), screen)) { atomicMin(&reach[side], i); }
  }
  workgroupBarrier();
  if (lane == 0u) { shared_span = vec2(span.x - atomicLoad(&reach[0]), span.y + atomicLoad(&reach[1])); }
  return workgroupUniformLoad(&shared_span);
}

// The longest span that fits.
fn room() -> u32 {
  return 16u * TEXT_ROWS - min(params.segment_bytes + TRAILING_BYTES, 16u * TEXT_ROWS);
}

// Empty if the run is left to the host. All lanes call it.
fn run_around(lane: u32, position: u32, screen: u32) -> vec2<u32> {
  // More digits can hold other runs, which begin within them.
  let most = select(select(room(), 16u, screen == SCREEN_BASE64), 24u, screen == SCREEN_HEX);
  var run = grown(lane, vec2(position), screen, most);
  if (run.y - run.x >= most) { return vec2(0u); }
  if (screen == SCREEN_QUOTED && (is_soft_break(run.x - 1u) || is_soft_break(run.y))) { return vec2(0u); }
  if (screen == SCREEN_BASE64 && batch_byte(run.y) == EQUALS) { run.y += 1u + u32(batch_byte(run.y + 1u) == EQUALS); }
  return run;
}

// Copies a span of the batch to `text`, and returns how far it has moved. All lanes call it.
fn load(lane: u32, span: vec2<u32>) -> u32 {
  let shift = (span.x & ~15u) - params.segment_bytes;
  for (var row = lane; row < TEXT_ROWS; row += WORKGROUP_SIZE) {
    text[row] = vec4(LF * EACH_BYTE);
    if (16u * row >= params.segment_bytes && 16u * row + shift < span.y) { text[row] = batch[(16u * row + shift) >> 4u]; }
  }
  workgroupBarrier();
  return shift;
}

// `bytes` has nothing above its `count`.
fn write(bytes: u32, count: u32) {
  let used = 8u * (written & 3u);
  pending |= bytes << used;
  if ((written & 3u) + count >= 4u) {
    text[written >> 4u][(written >> 2u) & 3u] = pending;
    pending = (bytes >> 8u) >> (24u - used);
  }
  written += count;
}

// Moves a span of `text` to its place, and decodes the run within it. Returns its new end, or 0 to leave it to the host.
fn decode(span: vec2<u32>, run: vec2<u32>, screen: u32) -> u32 {
  written = params.segment_bytes;
  pending = 0u;
  for (var at = span.x; at < span.y;) {
    let four = bytes_from(word_at(at - 1u), word_at(at + 3u), ((at - 1u) & 3u) + 1u);
    let byte = four & 0xffu;
    let is_outside = at + 4u <= run.x || at >= run.y;
    var escape = Escape(4u, 4u, four);
    if (at + 4u > span.y || !(is_outside || are_plain(four, screen))) {
      escape = Escape();
      if (at >= run.x && at < run.y) { escape = escape_at(at, byte, screen); }
      // An earlier round may have left several lines.
      if (escape.length == 0u) { escape = byte_escape(1u, select(byte, LF, screen == SCREEN_ESCAPES && !is_in_line(byte))); }
    }
    if (escape.count == UNSURE) { return 0u; }
    write(escape.bytes, escape.count);
    at += escape.length;
  }
  let end = written;
  while (written < ((span.y + 15u) & ~15u) + 4u) { write(LF * EACH_BYTE, 4u); }
  return end;
}

// What is noted in `text` up to `end`. All lanes call it.
fn search(lane: u32, end: u32) -> u32 {
  noted = 0u;
  for (var at = params.segment_bytes + lane; at < end && root_count() > 0u; at += WORKGROUP_SIZE) { try_start(at); }
  let strides = (end + WINDOW_REACH + 7u - params.segment_bytes) / 8u;
  for (var i = lane; i < strides * window_group_count(); i += WORKGROUP_SIZE) {
    offer_windows(group_at(i / strides), params.segment_bytes + 8u * (i % strides));
  }
  if (noted != 0u) { atomicOr(&noted_by_any, noted); }
  workgroupBarrier();
  if (lane == 0u) { shared_word = atomicExchange(&noted_by_any, 0u); }
  return workgroupUniformLoad(&shared_word);
}

// Whether the sign's run may give a hit. All lanes call it. Round 0 has the run in its place, and round 1 has it alone.
fn may_hide_hit(lane: u32, sign: Item) -> bool {
  let asked = select(screen_of(sign.rule), SCREEN_ESCAPES, batch_byte(sign.position) == BACKSLASH);
  let screen = asked & ~SCREEN_IN_PLACE;
  let run = run_around(lane, sign.position, screen);
  var span = run;
  for (var round = u32(screen == asked); round <= MAX_ROUNDS && span.y != 0u; round++) {
    var own_run = span;
    if (round <= 1u) {
      span = run;
      if (round == 0u) { span = grown(lane, run, AROUND, LINE_CONTEXT); }
      if (span.y - span.x > room()) { break; }
      let shift = load(lane, span);
      span -= shift;
      own_run = run - shift;
    }
    if (lane == 0u) { shared_word = decode(span, own_run, select(SCREEN_ESCAPES, screen, round <= 1u)); }
    let length = span.y - span.x;
    span = vec2(params.segment_bytes, workgroupUniformLoad(&shared_word));
    if (span.y == 0u) { break; }
    // Every escape is longer than what it stands for. So the sign was at none, as in `C:\Users`.
    if (span.y - span.x == length) { return false; }
    let found = search(lane, span.y);
    if ((found & NOTED_RULE) != 0u) { break; }
    if (round > 0u && found != NOTED_ESCAPE) { return found != 0u; }
  }
  return true;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn screen(
  @builtin(local_invocation_index) lane: u32,
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) grid: vec3<u32>,
) {
  if (lane == 0u) { shared_word = min(atomicLoad(&results.sign_count), sign_slots()); }
  let count = workgroupUniformLoad(&shared_word);
  for (var i = group.x; i < count; i += grid.x) {
    let at = signs_at() + 2u * i;
    if (lane == 0u) { shared_sign = Item(atomicLoad(&segments[at]), atomicLoad(&segments[at + 1u])); }
    let sign = workgroupUniformLoad(&shared_sign);
    if (may_hide_hit(lane, sign) && lane == 0u) { keep(sign); }
  }
  finish_lane(group.x * WORKGROUP_SIZE + lane);
}
