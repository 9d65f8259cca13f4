/** A worker's device buffers. Each keeps its size from batch to batch, and is replaced when one needs more. */
import { KiB } from '../limits.js';
import type { RuleSet } from '../rules/rule-set.js';
import { GPUBufferUsage } from './device.js';

const { COPY_DST, COPY_SRC, MAP_READ, MAP_WRITE, STORAGE, UNIFORM } = GPUBufferUsage;

const USAGES = {
  staging: MAP_WRITE | COPY_SRC,
  params: UNIFORM | COPY_DST,
  text: STORAGE | COPY_DST,
  frontier: STORAGE,
  results: STORAGE | COPY_DST | COPY_SRC,
  segments: STORAGE | COPY_SRC,
  readback: MAP_READ | COPY_DST,
};
type Role = keyof typeof USAGES;

const SIZE_STEP = 4 * KiB;
const HEADROOM = 1.125;

export class Buffers {
  private readonly byRole = new Map<Role, GPUBuffer>();
  private readonly tables = new Map<string, GPUBuffer>();

  constructor(private readonly device: GPUDevice) {}

  atLeast(role: Role, bytes: number): GPUBuffer {
    let buffer = this.byRole.get(role);
    if (!buffer || buffer.size < bytes) {
      buffer?.destroy();
      const size = Math.ceil((bytes * HEADROOM) / SIZE_STEP) * SIZE_STEP;
      buffer = this.device.createBuffer({ label: role, size, usage: USAGES[role] });
      this.byRole.set(role, buffer);
    }
    return buffer;
  }

  tablesOf({ digest, tables }: RuleSet): GPUBuffer {
    let buffer = this.tables.get(digest);
    if (!buffer) {
      const size = tables.byteLength;
      buffer = this.device.createBuffer({ label: 'tables', size, usage: STORAGE, mappedAtCreation: true });
      new Uint32Array(buffer.getMappedRange()).set(tables);
      buffer.unmap();
      this.tables.set(digest, buffer);
    }
    return buffer;
  }

  forget(digest: string): void {
    this.tables.get(digest)?.destroy();
    this.tables.delete(digest);
  }
}
