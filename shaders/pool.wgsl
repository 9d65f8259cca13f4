// Few positions pass a first test, and a lane that tried its own would keep the 31 beside it waiting. So a generated
// kernel pools those of a tile, and shares them out.

// Each stage has its own number of slots. They are reserved through start_count.
override START_SLOTS = 1u;
var<workgroup> starts: array<u32, START_SLOTS>;
var<workgroup> start_count: atomic<u32>;

// `found` has a bit for every `step` bytes from `start` on. Returns those for which there is no room.
fn pool_starts(start: u32, found: u32, step: u32) -> u32 {
  let count = countOneBits(found);
  if (!POOLS_STARTS || count == 0u) { return found; }
  var rest = found;
  for (var slot = atomicAdd(&start_count, count); rest != 0u && slot < START_SLOTS; slot++) {
    starts[slot] = start + step * firstTrailingBit(rest);
    rest &= rest - 1u;
  }
  return rest;
}

// How many `starts` there are. All lanes call it, and pass a barrier before they pool again.
fn take_pool(lane: u32) -> u32 {
  workgroupBarrier();
  let count = min(atomicLoad(&start_count), START_SLOTS);
  workgroupBarrier();
  if (lane == 0u) { atomicStore(&start_count, 0u); }
  return count;
}
