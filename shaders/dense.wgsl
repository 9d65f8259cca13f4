// Dense: shift-and over every byte, for rules without keys. A lane takes DENSE_BYTES and one group of windows, and
// offers the windows that end there. CPU twin: src/cpu/assembly/dense.ts.

// A generated kernel keeps its group's masks here. Lanes that read different copies do not wait for the same bank.
var<workgroup> kept_masks: array<Masks, max(1u, 256u * MASK_COPIES)>;
var<private> own_copy = 0u;

const STRIPE_LANES = 128u;

// `at` is a multiple of 4. A generated kernel's `Masks` has only the words that its set uses.
fn masks_at(at: u32) -> Masks {
  return used_words(table_rows[at >> 2u]);
}

fn step_byte(state: Masks, first_bits: Masks, group: u32, byte: u32) -> Masks {
  let moved = (state << Masks(1u)) | first_bits;
  if (MASK_COPIES > 0u) { return moved & kept_masks[byte * MASK_COPIES + own_copy]; }
  return moved & masks_at(group + 4u * byte);
}

// A state, and all the bits that were set on the way to it.
struct Stepped { state: Masks, seen: Masks }

fn step_word(before: Stepped, first_bits: Masks, group: u32, word: u32) -> Stepped {
  let a = step_byte(before.state, first_bits, group, word & 0xffu);
  let b = step_byte(a, first_bits, group, (word >> 8u) & 0xffu);
  let c = step_byte(b, first_bits, group, (word >> 16u) & 0xffu);
  let d = step_byte(c, first_bits, group, word >> 24u);
  return Stepped(d, before.seen | a | b | c | d);
}

fn step_pair(state: Masks, first_bits: Masks, group: u32, words: vec2<u32>) -> Stepped {
  return step_word(step_word(Stepped(state, Masks(0u)), first_bits, group, words.x), first_bits, group, words.y);
}

fn pair_at(position: u32) -> vec2<u32> {
  let words = text[position >> 4u];
  return select(words.xy, words.zw, (position & 8u) != 0u);
}

// Offers the windows that end in the eight bytes from `start` on. No state depends on more than WINDOW_REACH bytes.
fn offer_windows(group: u32, start: u32) {
  let first_bits = masks_at(group + GROUP_FIRST_BITS);
  let last_bits = masks_at(group + GROUP_LAST_BITS);
  var state = step_pair(Masks(0u), first_bits, group, pair_at(start - 16u)).state;
  state = step_pair(state, first_bits, group, pair_at(start - 8u)).state;
  var bytes = pair_at(start);
  for (var at = start; at < start + 8u; at++) {
    state = step_byte(state, first_bits, group, bytes.x & 0xffu);
    bytes = vec2((bytes.x >> 8u) | (bytes.y << 24u), bytes.y >> 8u);
    for (var ended = all_words(state & last_bits); any(ended != vec4(0u));) {
      let word = dot(vec3<u32>(vec3(ended.x, ended.x | ended.y, ended.x | ended.y | ended.z) == vec3(0u)), vec3(1u));
      let own = select(vec4(0u), ended, vec4(0u, 1u, 2u, 3u) == vec4(word));
      let bit = firstTrailingBit(own.x | own.y | own.z | own.w);
      ended ^= own & vec4(1u << bit);
      let owner = tables[group + GROUP_OWNERS + 32u * word + bit];
      let anchor = at + 1u - (owner & 15u);
      if (anchor >= params.segment_bytes && anchor < params.anchor_end) { offer(WINDOW_ROUTE, owner >> 4u, anchor); }
    }
  }
}

// A bit for each eight of the DENSE_BYTES from `start` on in which a window ends. Lanes that run together all pay for
// whatever is in the loop, so it notes no more than that.
fn marks_from(start: u32, group: u32) -> u32 {
  let first_bits = masks_at(group + GROUP_FIRST_BITS);
  let last_bits = masks_at(group + GROUP_LAST_BITS);
  let before = text[(start >> 4u) - 1u];
  var next = text[start >> 4u];
  var state = step_pair(step_pair(Masks(0u), first_bits, group, before.xy).state, first_bits, group, before.zw).state;
  var marks = 0u;
  for (var i = 0u; i < DENSE_BYTES / 16u; i++) {
    let words = next;
    next = text[(start >> 4u) + min(i + 1u, DENSE_BYTES / 16u - 1u)];
    let early = step_pair(state, first_bits, group, words.xy);
    let late = step_pair(early.state, first_bits, group, words.zw);
    state = late.state;
    marks |= (u32(any((early.seen & last_bits) != Masks(0u))) | (u32(any((late.seen & last_bits) != Masks(0u))) << 1u)) << (2u * i);
  }
  return marks;
}

fn run_group(group: u32, start: u32) {
  for (var marks = pool_starts(start, marks_from(start, group), 8u); marks != 0u && !gave_up; marks &= marks - 1u) {
    offer_windows(group, start + 8u * firstTrailingBit(marks));
  }
}

fn group_at(index: u32) -> u32 {
  return tables[AT_WINDOWS] + index * GROUP_WORDS;
}

@compute @workgroup_size(DENSE_SIZE)
fn dense(
  @builtin(local_invocation_index) lane: u32,
  @builtin(workgroup_id) id: vec3<u32>,
  @builtin(num_workgroups) grid: vec3<u32>,
) {
  let group = group_at(id.y);
  if (MASK_COPIES > 0u) {
    own_copy = lane % max(MASK_COPIES, 1u);
    for (var i = lane; i < 256u * MASK_COPIES; i += DENSE_SIZE) { kept_masks[i] = masks_at(group + 4u * (i / max(MASK_COPIES, 1u))); }
    workgroupBarrier();
  }
  // Windows end in bursts, as in a table of numbers. So a row is made of stripes far apart, and many groups share a burst.
  const STRIPE = select(DENSE_SIZE, STRIPE_LANES, DENSE_SIZE % STRIPE_LANES == 0u);
  let end = params.anchor_end + WINDOW_REACH;
  let row_count = (end + DENSE_SIZE * DENSE_BYTES - 1u) / (DENSE_SIZE * DENSE_BYTES);
  let first = params.segment_bytes + (lane / STRIPE * STRIPE * row_count + lane % STRIPE) * DENSE_BYTES;
  for (var tile = id.x; tile < row_count; tile += TILE_ROWS * grid.x) {
    for (var row = tile; row < min(row_count, tile + TILE_ROWS * grid.x); row += grid.x) {
      let start = first + row * STRIPE * DENSE_BYTES;
      if (start < end) { run_group(group, start); }
    }
    if (POOLS_STARTS) {
      let count = take_pool(lane);
      for (var i = lane; i < count && !gave_up; i += DENSE_SIZE) { offer_windows(group, starts[i]); }
      workgroupBarrier();
    }
  }
  finish_lane(id.x * DENSE_SIZE + lane);
}
