// Probe: two kernels that only spend time, one on memory and one on arithmetic. The host, src/gpu/probe.ts, supplies
// the constants and counts the work that a lane does; change both together. CPU twin of `mix_words`: src/cpu/probe.ts.

@group(0) @binding(0) var<storage, read> data: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> sink: atomic<u32>; // any lane may write it, and nobody reads it

const ODD = 0x9e3779b1u;

// Hardly ever writes, but a compiler cannot know that without doing all the work.
fn keep(words: vec4<u32>) {
  if ((words.x ^ words.y) + (words.z ^ words.w) == ODD) { atomicAdd(&sink, 1u); }
}

// Neighbouring lanes read neighbouring vectors, and the grid as a whole moves on through the buffer, wrapping around.
@compute @workgroup_size(WORKGROUP_SIZE)
fn read_words(@builtin(global_invocation_id) lane: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
  let length = arrayLength(&data);
  let stride = (groups.x * WORKGROUP_SIZE) % length;
  var at = lane.x % length;
  var sum = vec4(0u);
  for (var i = 0u; i < READS; i++) {
    sum += data[at];
    at += stride;
    at = select(at, at - length, at >= length);
  }
  keep(sum);
}

// A round is 16 operations: 4 on each of 4 independent words. Shifts between the products leave no closed form.
@compute @workgroup_size(WORKGROUP_SIZE)
fn mix_words(@builtin(global_invocation_id) lane: vec3<u32>) {
  var words = data[0] + vec4(0u, 1u, 2u, 3u) + 4u * lane.x;
  for (var i = 0u; i < ROUNDS; i++) {
    words = (words ^ (words >> vec4(15u))) * ODD + i;
  }
  keep(words);
}
