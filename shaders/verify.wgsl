// Verify: a lane takes one frontier item at a time, and puts the survivors in the hit ring. The check is in check.wgsl.

@compute @workgroup_size(WORKGROUP_SIZE)
fn verify(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
  let count = min(atomicLoad(&results.frontier_count), params.frontier_slots);
  for (var i = id.x; i < count; i += grid.x * WORKGROUP_SIZE) { keep_if_it_survives(frontier[i]); }
  finish_lane(id.x);
}
