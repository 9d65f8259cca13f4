/** Measures a device for the roofline, in a fraction of a second. */
import { KiB, MiB } from '../base/limits.js';
import { readPackageFile } from '../base/package-files.js';
import type { OwnerAnswers } from '../protocol/owner.js';
import { GPUBufferUsage, withErrorsThrown } from './device.js';
import { waitGently } from './polling.js';

const { COPY_DST, COPY_SRC, MAP_READ, MAP_WRITE, STORAGE } = GPUBufferUsage;

/** Hardware needs more bytes than its caches hold, and enough groups that a dispatch outlasts its own launch. */
const HARDWARE = { bytes: 384 * MiB, groups: 4096 };
const SOFTWARE = { bytes: 2 * MiB, groups: 8 };
const MIN_BYTES = KiB;

const WORKGROUP_SIZE = 256;
/** What a lane does in one dispatch of each kernel in `probe.wgsl`. */
const READS = 16;
const ROUNDS = 64;
const VECTOR_BYTES = 16;
const OPS_PER_ROUND = 16;

const TIMED_MS = 15;
/** A short trial is mostly latency, so it is trusted only this far to say how long a longer one takes. */
const MAX_GROWTH = 16;

/** An upload may never have left the card if it beats 16 lanes of PCIe 5. It did not if it is this many times a download. */
const [PCIE_GB_S, ON_CARD_RATIO] = [64, 3];

/**
 * Its buffers, `peakBytes` together, stay within `maxBytes` and are gone when it ends. Where `maxBytes` fits in the
 * device's caches, the bandwidth and the upload are theirs.
 */
export async function measureDevice(
  device: GPUDevice,
  maxBytes: number,
  isSoftware: boolean,
): Promise<OwnerAnswers['probe']> {
  if (maxBytes < MIN_BYTES) throw new RangeError(`measuring needs ${MIN_BYTES} bytes, and has ${maxBytes}`);
  const { bytes, groups } = isSoftware ? SOFTWARE : HARDWARE;
  const allowed = Math.min(maxBytes, bytes);
  const buffers: GPUBuffer[] = [];
  function allocate(label: string, most: number, usage: number): GPUBuffer {
    const buffer = device.createBuffer({ label, size: most - (most % VECTOR_BYTES), usage });
    buffers.push(buffer);
    return buffer;
  }

  try {
    const { staging, readback, sink, data } = await withErrorsThrown(device, async () => {
      const staging = allocate('probe staging', allowed / 3, MAP_WRITE | COPY_SRC);
      const readback = allocate('probe readback', allowed / 24, MAP_READ | COPY_DST);
      const sink = allocate('probe sink', VECTOR_BYTES, STORAGE);
      const rest = Math.min(allowed - bytesOf(buffers), device.limits.maxStorageBufferBindingSize);
      return { staging, readback, sink, data: allocate('probe data', rest, STORAGE | COPY_DST | COPY_SRC) };
    });
    const [reading, mixing] = await compileProbes(device);
    const lanes = groups * WORKGROUP_SIZE;
    const copyGbS = await billionsPerSecond(staging.size, copier(device, staging, data));
    // A driver may keep memory that the host only writes on the card, but not memory that the host reads.
    const linkGbS =
      copyGbS > PCIE_GB_S ? await billionsPerSecond(readback.size, copier(device, data, readback)) : copyGbS;
    const isStagingOnCard = copyGbS > ON_CARD_RATIO * linkGbS;
    const uploadGbS = isStagingOnCard ? linkGbS : copyGbS;
    // Arithmetic comes before reading, to bring the clocks up.
    const mix = dispatcher(device, mixing, [data, sink], groups);
    const computeGflops = await billionsPerSecond(lanes * ROUNDS * OPS_PER_ROUND, mix);
    const read = dispatcher(device, reading, [data, sink], groups);
    const bandwidthGbS = await billionsPerSecond(lanes * READS * VECTOR_BYTES, read);
    return { bandwidthGbS, computeGflops, uploadGbS, isStagingOnCard, peakBytes: bytesOf(buffers) };
  } finally {
    for (const buffer of buffers) buffer.destroy();
  }
}

const bytesOf = (buffers: readonly GPUBuffer[]): number => buffers.reduce((total, { size }) => total + size, 0);

/** Does some work so many times, and waits until the device has finished. */
type Trial = (repeats: number) => Promise<void>;

/** Repeats grow until a trial is long enough to time. The shorter ones before it are the warm-up. */
async function billionsPerSecond(unitsPerRepeat: number, trial: Trial): Promise<number> {
  // The first use of a buffer clears it, and that of a pipeline may still compile.
  await trial(1);
  for (let repeats = 1; ;) {
    const startedAt = performance.now();
    await trial(repeats);
    const ms = performance.now() - startedAt;
    // A single repeat gets a second chance, as one stall would otherwise be the whole measurement.
    if (ms >= TIMED_MS && repeats > 1) return (unitsPerRepeat * repeats) / ms / 1e6;
    // Aiming past the mark saves a trial that falls just short of it.
    repeats = Math.max(2, Math.ceil(repeats * Math.min(MAX_GROWTH, (1.5 * TIMED_MS) / ms)));
  }
}

function compileProbes(device: GPUDevice): Promise<[GPUComputePipeline, GPUComputePipeline]> {
  const constants = Object.entries({ WORKGROUP_SIZE, READS, ROUNDS })
    .map(([name, value]) => `const ${name} = ${value}u;\n`)
    .join('');
  return withErrorsThrown(device, () => {
    const module = device.createShaderModule({
      label: 'probe',
      code: readPackageFile('shaders/probe.wgsl') + constants,
    });
    const compile = (entryPoint: string): Promise<GPUComputePipeline> =>
      device.createComputePipelineAsync({ label: entryPoint, layout: 'auto', compute: { module, entryPoint } });
    return Promise.all([compile('read_words'), compile('mix_words')]);
  });
}

/** All repeats go in one submission, whose round trip takes longer than a dispatch. */
function dispatcher(device: GPUDevice, pipeline: GPUComputePipeline, buffers: GPUBuffer[], groups: number): Trial {
  const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
  return (repeats) =>
    withErrorsThrown(device, async () => {
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
      for (let i = 0; i < repeats; i++) pass.dispatchWorkgroups(groups);
      pass.end();
      device.queue.submit([encoder.finish()]);
      await device.queue.onSubmittedWorkDone();
    });
}

/** The copy alone. Workers together fill staging memory faster than one can. */
function copier(device: GPUDevice, source: GPUBuffer, target: GPUBuffer): Trial {
  const bytes = Math.min(source.size, target.size);
  return async (repeats) => {
    await withErrorsThrown(device, async () => {
      const encoder = device.createCommandEncoder();
      for (let i = 0; i < repeats; i++) encoder.copyBufferToBuffer(source, 0, target, 0, bytes);
      device.queue.submit([encoder.finish()]);
    });
    await waitGently(device, device.queue.onSubmittedWorkDone());
  };
}
