/** A lane's entries in input order, and the choice of those that go into the next batch. */
import { MiB } from '../base/limits.js';
import type { BatchHistory } from '../dispatch/batch-history.js';
import { inputAt } from '../inputs/input.js';
import type { Block } from '../inputs/placement.js';
import { fileCountOf, sizeAt, sliceList } from '../protocol/file-list.js';
import { isLast, type Piece } from '../protocol/piece.js';
import { costOf, inputCountOf } from '../protocol/runs.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Cutter } from './cutter.js';
import { bulkOf, isSettled, stretchOf, type Entry, type Pack, type Stretch } from './entries.js';

/** Entries that are now marked as taken, and a piece for each. */
export interface Taken<T = Stretch | Pack> {
  readonly entries: T[];
  readonly pieces: Piece[];
}

const MAX_PIECES_PER_BATCH = 2048;
/** A file up to this size waits for the next batch, rather than be cut to fill this one. */
const MAX_UNCUT_BYTES = MiB;

export class Lineup {
  private readonly entries: Entry[] = [];
  private bulk = 0;
  private hasBlocks = false;

  constructor(
    private readonly cutter: Cutter,
    private readonly history: BatchHistory,
    private readonly tuning: Tuning,
  ) {}

  get head(): Entry | undefined {
    return this.entries[0];
  }

  get tail(): Entry | undefined {
    return this.entries.at(-1);
  }

  /** The memory that it takes, counted in inputs. */
  get size(): number {
    return this.entries.length + this.bulk;
  }

  push(entry: Entry): void {
    this.entries.push(entry);
    this.bulk += bulkOf(entry);
    this.hasBlocks ||= 'stay' in entry && entry.stay !== undefined;
  }

  /** The head, with what may be joined along with it. A long input gives up its bytes piece by piece, so that more can arrive. */
  shift(): Entry[] {
    const { entries } = this;
    let count = 0;
    while (count < entries.length && isSettled(entries[count]!)) count++;
    const group = entries.splice(0, Math.max(1, count));
    for (const entry of group) this.bulk -= bulkOf(entry);
    return group;
  }

  /** Takes from the first `reach` entries. */
  take(reach: number, maxBytes: number, wholeInputsOnly: boolean): Taken {
    const { entries } = this;
    const taken: Taken = { entries: [], pieces: [] };
    let room = Math.min(maxBytes, this.history.batchBytes);
    let places = MAX_PIECES_PER_BATCH;
    for (let i = 0; i < Math.min(entries.length, reach) && room > 0 && places > 0; i++) {
      let entry = entries[i]!;
      if ('code' in entry || entry.isTaken || ('stay' in entry && entry.stay)) continue;
      if ('run' in entry && sizeAt(entry.run, 0) > room) {
        if (wholeInputsOnly || (taken.pieces.length > 0 && sizeAt(entry.run, 0) <= MAX_UNCUT_BYTES)) break;
        entry = this.unpackFirst(i, entry);
      }
      const piece =
        'run' in entry ? this.cutPack(i, entry, room, places) : this.cutStretch(i, entry, room, wholeInputsOnly);
      if (!piece) break;
      entry.isTaken = true;
      taken.entries.push(entry);
      taken.pieces.push(piece);
      room -= costOf([piece], this.tuning);
      places -= inputCountOf(piece);
    }
    return taken;
  }

  takeBlock(reach: number, when: (block: Block) => 'now' | 'later' | 'never'): Taken<Stretch> | 'later' | 'empty' {
    const taken: Stretch[] = [];
    let last: { block: Block; answer: ReturnType<typeof when> } | undefined;
    let isWaiting = false;
    for (let i = 0, end = this.hasBlocks ? Math.min(this.entries.length, reach) : 0; i < end; i++) {
      const entry = this.entries[i]!;
      if (!('stay' in entry) || entry.isTaken || !entry.stay) continue;
      const { block } = entry.stay;
      if (last?.block !== block && taken.length > 0) break;
      if (last?.block !== block)
        last = { block, answer: this.history.allowsBlock(block.bytes) ? when(block) : 'never' };
      if (last.answer === 'now') taken.push(entry);
      else if (last.answer === 'never') entry.stay = undefined;
      else isWaiting = true;
    }
    if (taken.length === 0) return isWaiting ? 'later' : 'empty';
    for (const entry of taken) entry.isTaken = true;
    const pieces = taken.map(({ input, start, end }) => this.cutter.cut(input, start, end)!);
    return { entries: taken, pieces };
  }

  private cutStretch(index: number, entry: Stretch, room: number, mustBeWhole: boolean): Piece | undefined {
    this.undoCuts(index, entry);
    const piece = this.cutter.cut(entry.input, entry.start, Math.min(entry.end, entry.start + room));
    if (!piece || (mustBeWhole && !(piece.start === 0 && isLast(piece)))) return undefined;
    if (piece.end < entry.end && !isLast(piece)) this.entries.splice(index + 1, 0, { ...entry, start: piece.end });
    entry.end = piece.end;
    return piece;
  }

  private cutPack(index: number, entry: Pack, room: number, maxFiles: number): Piece {
    const piece = this.cutter.cutRun(entry.run, room, maxFiles);
    this.splitOff(index, entry, fileCountOf(piece.run));
    entry.run = piece.run;
    return piece;
  }

  /** Makes an ordinary input of a run's first file, so that it can be cut. */
  private unpackFirst(index: number, entry: Pack): Stretch {
    this.splitOff(index, entry, 1);
    this.bulk -= bulkOf({ ...entry, run: sliceList(entry.run, 0, 1) });
    return (this.entries[index] = stretchOf(inputAt({ type: 'files', list: entry.run }, 0)));
  }

  /** The files from `start` on get an entry of their own. */
  private splitOff(index: number, { run }: Pack, start: number): void {
    if (start < fileCountOf(run)) this.entries.splice(index + 1, 0, { run: sliceList(run, start), isTaken: false });
  }

  /** Pieces that were given back are one range again. */
  private undoCuts(index: number, entry: Stretch): void {
    for (
      let next;
      (next = this.entries[index + 1]) && 'start' in next && next.input === entry.input && !next.isTaken && !next.stay;
    ) {
      entry.end = next.end;
      this.entries.splice(index + 1, 1);
    }
  }
}
