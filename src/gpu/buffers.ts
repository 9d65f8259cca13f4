/** A worker's device buffers. It allocates exactly what the queue's ledger has granted, and nothing else. */
import { BUFFER_ROLES, type BufferRole, type MemoryPlan } from '../protocol/launch.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { DeviceSearch } from '../worker/finder.js';
import { GPUBufferUsage, GPUMapMode } from './device.js';

type Writer = DeviceSearch['write'];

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
  /** Of datasets, by key. The ledger counts them apart. */
  readonly blocks = new Map<string, GPUBuffer>();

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
    const bytes = new Uint8Array(set.tables.buffer, set.tables.byteOffset, set.tables.byteLength);
    await this.upload(this.create(set.digest, bytes.length, STORAGE | COPY_DST), (target, position) => {
      target.set(bytes.subarray(position, position + target.length));
      return true;
    });
  }

  /** Returns whether the block could be read. It is kept only then. */
  async load(key: string, length: number, write: Writer): Promise<boolean> {
    const block = this.device.createBuffer({ label: 'block', size: length, usage: STORAGE | COPY_DST });
    this.blocks.set(key, block);
    if (!(await this.upload(block, write))) this.evict(key);
    return this.blocks.has(key);
  }

  evict(key: string): void {
    this.blocks.get(key)?.destroy();
    this.blocks.delete(key);
  }

  /** Staging memory is uncached, so it is only written: resolving hits in it would be ten times slower. */
  async stage(length: number, write: Writer, position = 0): Promise<boolean> {
    const staging = this.get('staging');
    if (staging.mapState === 'unmapped') await staging.mapAsync(GPUMapMode.WRITE);
    const wasRead = write(new Uint8Array(staging.getMappedRange(0, length)), position);
    staging.unmap();
    return wasRead;
  }

  free(isUnwanted: (name: string, buffer: GPUBuffer) => boolean = () => true): void {
    for (const [name, buffer] of this.held) {
      if (!isUnwanted(name, buffer)) continue;
      buffer.destroy();
      this.held.delete(name);
    }
  }

  /** In parts through the staging buffer: `mappedAtCreation` would allocate a hidden second copy. */
  private async upload(target: GPUBuffer, write: Writer): Promise<boolean> {
    const staging = this.get('staging');
    for (let position = 0; position < target.size; position += staging.size) {
      const length = Math.min(staging.size, target.size - position);
      if (!(await this.stage(length, write, position))) return false;
      const encoder = this.device.createCommandEncoder();
      encoder.copyBufferToBuffer(staging, 0, target, position, length);
      this.device.queue.submit([encoder.finish()]);
    }
    return true;
  }

  private create(label: string, size: number, usage: number): GPUBuffer {
    const buffer = this.device.createBuffer({ label, size, usage });
    this.held.set(label, buffer);
    return buffer;
  }
}
