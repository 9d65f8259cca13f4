/** The buffers on the device, apart from staging. It allocates exactly what the queue's ledger has granted. */
import { BUFFER_ROLES, type BufferRole } from '../protocol/launch.js';
import type { SearchRequest } from '../protocol/owner.js';
import { allocate, GPUBufferUsage } from './device.js';

const { COPY_DST, COPY_SRC, MAP_READ, QUERY_RESOLVE, STORAGE, UNIFORM } = GPUBufferUsage;

const USAGES: Record<BufferRole, number> = {
  params: UNIFORM | COPY_DST,
  text: STORAGE | COPY_DST,
  frontier: STORAGE,
  results: STORAGE | COPY_DST | COPY_SRC | QUERY_RESOLVE,
  segments: STORAGE | COPY_DST | COPY_SRC,
  readback: MAP_READ | COPY_DST,
};

/** What one run binds. */
export type Bound = Record<BufferRole | 'tables', GPUBuffer>;

/** A buffer that workers share. */
interface Shared {
  readonly buffer: Promise<GPUBuffer>;
  readonly size: number;
}

interface Holding {
  readonly buffers: Map<BufferRole, GPUBuffer>;
  digests: readonly string[];
}

export class Buffers {
  private readonly holdings = new Map<number, Holding>();
  /** By digest. They stay for as long as any worker's plan has them. */
  private readonly tables = new Map<string, Shared>();
  private readonly blocks = new Map<string, Shared>();
  /** The tables that have been written to their end. */
  readonly written = new WeakSet<GPUBuffer>();

  constructor(private readonly device: GPUDevice) {}

  get hasWorkers(): boolean {
    return this.holdings.size > 0;
  }

  get bytes(): number {
    const own = [...this.holdings.values()].flatMap(({ buffers }) => [...buffers.values()]);
    return sizeOf([...own, ...this.tables.values(), ...this.blocks.values()]);
  }

  /** With all its tables, as the ledger counts them. */
  bytesOf(worker: number): number {
    const { buffers, digests } = this.holdings.get(worker)!;
    return sizeOf([...buffers.values(), ...digests.flatMap((digest) => this.tables.get(digest) ?? [])]);
  }

  /** Frees before it allocates, so a worker never has more than the larger of its old plan and the new. */
  async conform(worker: number, { memory, shape, block }: SearchRequest): Promise<Bound> {
    const holding = this.holdings.get(worker) ?? { buffers: new Map<BufferRole, GPUBuffer>(), digests: [] };
    const { buffers } = holding;
    this.holdings.set(worker, holding);
    const dropsTables = holding.digests.some((digest) => !memory.tables.has(digest));
    holding.digests = [...memory.tables.keys()];
    free(holding, (role, { size }) => size !== memory.buffers[role]);
    if (dropsTables) this.freeTables();
    for (const role of BUFFER_ROLES) {
      if (!buffers.has(role)) buffers.set(role, await allocate(this.device, role, memory.buffers[role], USAGES[role]));
    }
    return {
      ...(Object.fromEntries(buffers) as Record<BufferRole, GPUBuffer>),
      tables: await this.share(this.tables, shape.digest, memory.tables.get(shape.digest)!),
      ...(block && { text: await this.share(this.blocks, block.key, block.length) }),
    };
  }

  holdsBlock(key: string): boolean {
    return this.blocks.has(key);
  }

  evict(key: string): void {
    discard(this.blocks, key);
  }

  release(worker: number): void {
    const holding = this.holdings.get(worker);
    this.holdings.delete(worker);
    if (holding) free(holding, () => true);
    this.freeTables();
  }

  /** They take host memory, and each worker's next search makes its own again. */
  freeReadbacks(isIdle: (worker: number) => boolean): void {
    for (const [worker, holding] of this.holdings) if (isIdle(worker)) free(holding, (role) => role === 'readback');
  }

  /** Those that no worker's plan has. */
  private freeTables(): void {
    const wanted = new Set([...this.holdings.values()].flatMap(({ digests }) => digests));
    for (const digest of this.tables.keys()) if (!wanted.has(digest)) discard(this.tables, digest);
  }

  private share(all: Map<string, Shared>, key: string, size: number): Promise<GPUBuffer> {
    if (!all.has(key)) {
      const buffer = allocate(this.device, key, size, STORAGE | COPY_DST);
      all.set(key, { buffer, size });
      buffer.catch(() => all.delete(key));
    }
    return all.get(key)!.buffer;
  }
}

function free({ buffers }: Holding, isUnwanted: (role: BufferRole, buffer: GPUBuffer) => boolean): void {
  for (const [role, buffer] of buffers) {
    if (!isUnwanted(role, buffer)) continue;
    buffer.destroy();
    buffers.delete(role);
  }
}

const sizeOf = (buffers: { size: number }[]): number => buffers.reduce((total, { size }) => total + size, 0);

function discard(all: Map<string, Shared>, key: string): void {
  void all.get(key)?.buffer.then(
    (buffer) => buffer.destroy(),
    () => undefined,
  );
  all.delete(key);
}
