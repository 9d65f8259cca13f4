// The bindings and helpers of every stage. Upper-case constants that are not declared in a shader come from
// src/gpu/programs.ts and from src/rules/tables/layout.ts, which also describes `tables`. Host layout: src/gpu/run.ts.

struct Params {
  length: u32,         // bytes in `text`, with the padding: a multiple of segment_bytes
  anchor_end: u32,     // anchors are sought from segment_bytes up to here
  segment_bytes: u32,  // a multiple of 32
  frontier_slots: u32,
  ring_slots: u32,
  give_up_at: u32,     // this many items end the search, which keeps the counters from wrapping
  serial: u32,
  has_pairs: u32,      // some key is too short for a gram
  busy_rules: array<vec4<u32>, 2>, // a bit per rule number modulo 256
  screens: vec3<u32>,  // four bits per sign: how the screen stage decodes its run; 0 if that does not run
  first_sign: u32,     // a rule number
  step_limit: u32,     // the most bytes that a long check may read
}

struct Item { position: u32, rule: u32 }

// The counts include what did not fit, so that the host knows how much room a second run needs.
struct Results {
  clock: array<u32, 4>,      // the host has the two timestamps of the run put here
  frontier_count: atomic<u32>,
  survivor_count: atomic<u32>,
  inline_count: atomic<u32>, // candidates that were checked where they were found
  cut_short: atomic<u32>,
  serial: atomic<u32>,       // written by every stage, so that a batch that never ran cannot pass for a clean one
  sign_count: atomic<u32>,   // those that were meant for the screen stage
  undecided_count: atomic<u32>, // checks that had no verdict after STEP_LIMIT bytes
  samples: array<atomic<u32>, SAMPLE_COUNT>, // the rules of some candidates, plus 1; any lane may overwrite any
  ring: array<Item>,
}

@group(0) @binding(0) var<uniform> params: Params;
// Binding 1 is the batch, 4 bytes a word, low byte first. It is `text` in every program but that of screen.wgsl.
@group(0) @binding(2) var<storage, read> tables: array<u32>;
@group(0) @binding(3) var<storage, read_write> frontier: array<Item>; // slots are reserved through frontier_count
@group(0) @binding(4) var<storage, read_write> results: Results;
@group(0) @binding(5) var<storage, read_write> segments: array<atomic<u32>>; // line counts, marks, and signs to screen
@group(0) @binding(6) var<storage, read> table_rows: array<vec4<u32>>; // `tables` again, four words at a time

fn segment_count() -> u32 {
  return params.length / params.segment_bytes;
}

// `segments` has a word for every LINE_SEGMENTS segments, then a bit for each segment, then room for SIGNS_PER_SEGMENT items for each.
fn line_count_words() -> u32 {
  return segment_count() / LINE_SEGMENTS;
}

fn signs_at() -> u32 {
  return line_count_words() + (segment_count() + 31u) / 32u;
}

fn sign_slots() -> u32 {
  return SIGNS_PER_SEGMENT * segment_count();
}

fn word_at(position: u32) -> u32 {
  return text[position >> 4u][(position >> 2u) & 3u];
}

fn byte_at(position: u32) -> u32 {
  return (word_at(position) >> ((position & 3u) * 8u)) & 0xffu;
}

fn announced_length(first: u32) -> u32 {
  return 1u + u32(first >= 0xc0u) + u32(first >= 0xe0u) + u32(first >= 0xf0u);
}

fn decode_at(position: u32, length: u32) -> u32 {
  var point = byte_at(position);
  if (length > 1u) { point = ((point & (0x7fu >> length)) << 6u) | (byte_at(position + 1u) & 0x3fu); }
  if (length > 2u) { point = (point << 6u) | (byte_at(position + 2u) & 0x3fu); }
  if (length > 3u) { point = (point << 6u) | (byte_at(position + 3u) & 0x3fu); }
  return point;
}

struct Folded { symbol: u32, length: u32 }

// Host twins of this and mix_symbol: src/rules/tables/symbols.ts.
fn folded_at(position: u32, decode: bool) -> Folded {
  let first = byte_at(position);
  if (first < 0x80u) { return Folded(select(first, first | 0x20u, first - 0x41u < 26u), 1u); }
  let length = select(1u, announced_length(first), decode);
  let point = decode_at(position, length);
  if (point >= FOLD_LIMIT) { return Folded(point, length); }
  let folds = tables[AT_FOLDS];
  let block = tables[folds + (point >> FOLD_BLOCK_BITS)];
  return Folded(point ^ tables[folds + block + (point & ((1u << FOLD_BLOCK_BITS) - 1u))], length);
}

fn mix_symbol(hash: u32, symbol: u32) -> u32 {
  return (hash ^ (hash >> 15u) ^ ((symbol + 1u) * SYMBOL_FACTOR)) * HASH_FACTOR;
}
