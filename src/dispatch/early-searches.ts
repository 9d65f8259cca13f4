/**
 * While a dataset is checked for changes, the card already searches the blocks that it had before. A block's key stands
 * for its bytes, so what was found there is used if the scan comes to that key, and is never looked at otherwise.
 */
import { MiB } from '../base/limits.js';
import type { Block } from '../inputs/placement.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { BatchTask, Measures, Sliced } from '../protocol/worker.js';

/** All that is needed to resolve a search later. */
export interface SlicedSearch extends Sliced {
  readonly task: BatchTask;
  readonly measures: Measures;
  readonly telemetry: BatchTelemetry;
}

/** None is begun while the candidates that wait take more than this. */
const MAX_WAITING_BYTES = 16 * MiB;

const bytesOf = ({ found }: SlicedSearch): number => found.pairs.byteLength + found.marks.byteLength;

export class EarlySearches {
  /** By key, in the order of the inputs. */
  private readonly expected: Map<string, Block>;
  private readonly begun = new Map<string, SlicedSearch | 'running'>();
  private waitingBytes = 0;

  constructor(blocks: readonly Block[]) {
    this.expected = new Map(blocks.map((block) => [block.key, block]));
  }

  /** Those that may be begun now. */
  get blocks(): Block[] {
    return this.waitingBytes > MAX_WAITING_BYTES ? [] : [...this.expected.values()];
  }

  begin({ key }: Block): void {
    this.expected.delete(key);
    this.begun.set(key, 'running');
  }

  end({ key }: Block, search: SlicedSearch): void {
    this.begun.set(key, search);
    this.waitingBytes += bytesOf(search);
  }

  /** The usual search knows what to do about any setback, and the next blocks would likely have the same. */
  fail({ key }: Block): void {
    this.begun.delete(key);
    this.stop();
  }

  stop(): void {
    this.expected.clear();
  }

  /** When the scan can take the block. Nothing if it is to be searched as usual. */
  when({ key }: Block): 'now' | 'later' | undefined {
    const search = this.begun.get(key);
    return search && (search === 'running' ? 'later' : 'now');
  }

  /** The scan has taken the block. */
  take({ key }: Block): SlicedSearch | undefined {
    const search = this.begun.get(key) as SlicedSearch | undefined;
    this.expected.delete(key);
    this.begun.delete(key);
    if (search) this.waitingBytes -= bytesOf(search);
    return search;
  }
}
