/** A worker's device buffers. It allocates exactly what the queue's ledger has granted, and nothing else. */
import type { RuleSet } from '../rules/rule-set.js';
import { BUFFER_ROLES, type BufferRole, type MemoryPlan } from '../work/launch.js';
import { GPUBufferUsage, GPUMapMode } from './device.js';

const { COPY_DST, COPY_SRC, MAP_READ, MAP_WRITE, STORAGE, UNIFORM } = GPUBufferUsage;

const USAGES: Record<BufferRole, number> = {
  staging: MAP_WRITE | COPY_SRC,
  params: UNIFORM | COPY_DST,
  text: STORAGE | COPY_DST,
  frontier: STORAGE,
  results: STORAGE | COPY_DST | COPY_SRC,
  segments: STORAGE | COPY_SRC,
  readback: MAP_READ | COPY_DST,
};

export class Buffers {
  /** By role or, for tables, by digest. */
  private readonly held = new Map<string, GPUBuffer>();

  constructor(private readonly device: GPUDevice) {}

  get bytes(): number {
    return [...this.held.values()].reduce((total, buffer) => total + buffer.size, 0);
  }

  get(roleOrDigest: string): GPUBuffer {
    return this.held.get(roleOrDigest)!;
  }

  /** Frees before it allocates, so it never holds more than the larger of the old plan and the new. */
  async conform({ buffers, tables }: MemoryPlan, set: RuleSet): Promise<void> {
    const sizes = new Map([...Object.entries(buffers), ...tables]);
    this.free((name, buffer) => sizes.get(name) !== buffer.size);
    for (const role of BUFFER_ROLES) if (!this.held.has(role)) this.create(role, buffers[role], USAGES[role]);
    if (this.held.has(set.digest)) return;
    const target = this.create(set.digest, set.tables.byteLength, STORAGE | COPY_DST);
    // In parts through the staging buffer: `mappedAtCreation` would allocate a hidden second copy.
    const bytes = new Uint8Array(set.tables.buffer, set.tables.byteOffset, set.tables.byteLength);
    for (let offset = 0; offset < bytes.length; offset += buffers.staging) {
      await this.upload(bytes.subarray(offset, offset + buffers.staging), target, offset);
    }
  }

  /** The bytes are copied rather than read in here: staging memory is uncached, and resolving in it is ten times slower. */
  async stage(bytes: Uint8Array): Promise<GPUBuffer> {
    const staging = this.get('staging');
    if (staging.mapState === 'unmapped') await staging.mapAsync(GPUMapMode.WRITE);
    new Uint8Array(staging.getMappedRange(0, bytes.length)).set(bytes);
    staging.unmap();
    return staging;
  }

  free(isUnwanted: (name: string, buffer: GPUBuffer) => boolean = () => true): void {
    for (const [name, buffer] of this.held) {
      if (!isUnwanted(name, buffer)) continue;
      buffer.destroy();
      this.held.delete(name);
    }
  }

  private async upload(bytes: Uint8Array, target: GPUBuffer, offset: number): Promise<void> {
    const staging = await this.stage(bytes);
    const encoder = this.device.createCommandEncoder();
    encoder.copyBufferToBuffer(staging, 0, target, offset, bytes.length);
    this.device.queue.submit([encoder.finish()]);
  }

  private create(label: string, size: number, usage: number): GPUBuffer {
    const buffer = this.device.createBuffer({ label, size, usage });
    this.held.set(label, buffer);
    return buffer;
  }
}
