// Fused: every automaton over every byte in one pass. A lane takes one segment at a time, walks the trie from each of
// its bytes, and runs all groups of windows over it while it is still in the cache. It has no CPU twin.

@compute @workgroup_size(WORKGROUP_SIZE)
fn fused(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
  let stride = grid.x * WORKGROUP_SIZE * params.segment_bytes;
  for (var start = (id.x + 1u) * params.segment_bytes; start < params.anchor_end; start += stride) {
    let end = min(start + params.segment_bytes, params.anchor_end);
    for (var position = start; position < end && root_count() > 0u && !gave_up; position++) { walk_tries(position); }
    for (var group = 0u; group < window_group_count(); group++) { run_group(group, start, end); }
  }
  finish_lane(id.x);
}
