// Fused: every automaton over every byte in one pass. A lane takes DENSE_BYTES at a time, walks the trie from each of
// them, and runs all groups of windows over them while they are still in the cache. It has no CPU twin.

@compute @workgroup_size(WORKGROUP_SIZE)
fn fused(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
  let stride = grid.x * WORKGROUP_SIZE * DENSE_BYTES;
  for (var start = params.segment_bytes + id.x * DENSE_BYTES; start < params.anchor_end + WINDOW_REACH; start += stride) {
    let end = min(start + DENSE_BYTES, params.anchor_end);
    for (var position = start; position < end && root_count() > 0u && !gave_up; position++) { walk_tries(position); }
    for (var group = 0u; group < window_group_count(); group++) { run_group(group_at(group), start); }
  }
  finish_lane(id.x);
}
