/**
 * One thread's instance of the kernels in `assembly/`. They can read only their own memory, so it holds a copy of the
 * tables in use, and the text passes through it a block at a time, which also keeps it in the cache for every stage.
 */
import { KiB, MiB } from '../base/limits.js';
import { instantiate } from '../base/wasm.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';
import { MAX_KEY_SYMBOLS, NEARBY_REACH } from '../rules/tables/layout.js';
import { KERNEL_CODE } from './kernel-code.js';

export const BLOCK_BYTES = 64 * KiB;
/** How far from a block any stage reads. */
const BEFORE = NEARBY_REACH + 62;
const AFTER = MAX_KEY_SYMBOLS * MAX_CHAR_BYTES + 64;
const PAGE_BYTES = 64 * KiB;
/** Beside room for the largest tables twice, so that sets which take turns are seldom copied again. */
const SPARE_TABLE_BYTES = 8 * MiB;
const CODE = Buffer.from(KERNEL_CODE, 'base64');

const align = (address: number): number => Math.ceil(address / 64) * 64;

interface Exports {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): number };
  firstFree(): number;
  use(tables: number, textStart: number, textEnd: number): void;
  find(from: number, to: number, hasMarks: boolean): void;
  locate(from: number, to: number, segmentBytes: number, counts: number): void;
}

export interface SurvivorSink {
  /** `pairs` are positions, less `origin`, and rules. They are valid only during the call. Returns false to stop. */
  take(pairs: Uint32Array, origin: number, candidates: number): boolean;
}

export class Kernels {
  private readonly exports: Exports;
  private bytes: Uint8Array;
  private readonly countsAt: number;
  private readonly blockAt: number;
  private readonly tablesAt: number;
  private tablesEnd: number;
  private largestTables = 0;
  private addresses = new WeakMap<Uint32Array, number>();
  /** The position in the text that address 0 stands for. */
  private origin = 0;
  private sink: SurvivorSink | undefined;

  constructor() {
    const takeSurvivors = (pairs: number, count: number, candidates: number): boolean =>
      this.sink!.take(new Uint32Array(this.bytes.buffer, pairs, 2 * count), this.origin, candidates >>> 0);
    this.exports = instantiate(CODE, { verify: { takeSurvivors } }) as Exports;
    this.bytes = new Uint8Array(this.exports.memory.buffer);
    this.countsAt = align(this.exports.firstFree());
    this.blockAt = this.countsAt + BLOCK_BYTES / 8 + BEFORE;
    this.tablesEnd = this.tablesAt = align(this.blockAt + BLOCK_BYTES + AFTER);
  }

  /** Makes the text from `from` to `to`, at most a block, the one that `find` and `locate` work in. */
  load(tables: Uint32Array, text: Uint8Array, from: number, to: number): void {
    const tablesAt = this.addresses.get(tables) ?? this.copyIn(tables);
    const start = Math.max(from - BEFORE, 0);
    const end = Math.min(to + AFTER, text.length);
    this.origin = from - this.blockAt;
    this.bytes.set(text.subarray(start, end), start - this.origin);
    this.exports.use(tablesAt, start - this.origin, end - this.origin);
  }

  find(from: number, to: number, hasMarks: boolean, sink: SurvivorSink): void {
    this.sink = sink;
    this.exports.find(from - this.origin, to - this.origin, hasMarks);
    this.sink = undefined;
  }

  /** The result is valid until the next call. */
  locate(from: number, to: number, segmentBytes: number): Uint32Array {
    this.exports.locate(from - this.origin, to - this.origin, segmentBytes, this.countsAt);
    return new Uint32Array(this.bytes.buffer, this.countsAt, (to - from) / segmentBytes);
  }

  private copyIn(tables: Uint32Array): number {
    this.largestTables = Math.max(this.largestTables, tables.byteLength);
    if (this.tablesEnd + tables.byteLength > this.tablesAt + 2 * this.largestTables + SPARE_TABLE_BYTES) {
      this.addresses = new WeakMap();
      this.tablesEnd = this.tablesAt;
    }
    const address = this.tablesEnd;
    const end = align(address + tables.byteLength);
    if (end > this.bytes.length) {
      this.exports.memory.grow(Math.ceil((end - this.bytes.length) / PAGE_BYTES));
      this.bytes = new Uint8Array(this.exports.memory.buffer);
    }
    new Uint32Array(this.bytes.buffer, address).set(tables);
    this.addresses.set(tables, address);
    this.tablesEnd = end;
    return address;
  }
}
