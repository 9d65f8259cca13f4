/** The entries of a scan's window, in input order, and the choice of what goes into the next batch. */
import { MiB } from '../base/limits.js';
import { firstWhere } from '../base/search.js';
import type { InputSize } from '../dispatch/queued-scan.js';
import { inputAt, type Files, type Members, type ScanItem } from '../inputs/input.js';
import type { Block } from '../inputs/placement.js';
import { fileCountOf, sizeAt, sliceList, totalSizeOf, type FileList } from '../protocol/file-list.js';
import { costOf, inputsIn, isLast, isWhole, LARGE_BYTES, type Piece } from '../protocol/piece.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Cutter } from './cutter.js';
import { isWork, type Entry, type FilesEntry, type RangeEntry, type WorkEntry } from './entry.js';
import { cutEntry, positionOf, reachOf, type Placed, type PlacedInBlock } from './slice-cuts.js';

const MAX_INPUTS_PER_BATCH = 2048;
/** A file up to this size waits for the next batch, rather than be cut to fill this one. */
const MAX_UNCUT_BYTES = MiB;
/** So many files in a list take about the memory of one entry. */
const FILES_PER_ENTRY = 4;
const ENTRIES_PER_ARCHIVE = 8;

const isLargeAt = (list: FileList, i: number): boolean => sizeAt(list, i) >= LARGE_BYTES;

/** In order, the lists whose files are all large or all small. */
function bySize(files: Files): Files[] {
  const { list } = files;
  const parts: Files[] = [];
  for (let start = 0, end = 1, count = fileCountOf(list); start < count; end++) {
    if (end < count && isLargeAt(list, end) === isLargeAt(list, start)) continue;
    parts.push({ ...files, list: sliceList(list, start, end) });
    start = end;
  }
  return parts;
}

/** Bytes that are held are taken with the small files around them. */
export function sizeOf(entry: WorkEntry): InputSize {
  if (entry.type === 'files') return isLargeAt(entry.files.list, 0) ? 'large' : 'small';
  const { isHeld, length } = entry.input.content;
  return !isHeld && length >= LARGE_BYTES ? 'large' : 'small';
}

export class Entries {
  readonly list: Entry[] = [];
  private fileCount = 0;
  private archiveCount = 0;
  private lastPlace = 0;
  private hasBlocks = false;

  constructor(
    private readonly cutter: Cutter,
    private readonly tuning: Tuning,
    private readonly isExcluded: ((name: string) => boolean) | undefined,
  ) {}

  /** The memory that they take, counted in entries. */
  get size(): number {
    return this.list.length + this.fileCount / FILES_PER_ENTRY + this.archiveCount * ENTRIES_PER_ARCHIVE;
  }

  /** An input is scanned from `from` on. One of an archive's `members` goes just before their entry. */
  add(item: ScanItem | Members, from = 0, members?: Members): void {
    const put = (entry: Entry): unknown =>
      members ? this.list.splice(this.placeOf(members), 0, entry) : this.list.push(entry);
    if (item.type === 'members') this.archiveCount++;
    if (item.type === 'skip' || item.type === 'link' || item.type === 'members') {
      put(item);
    } else if (item.type === 'files') {
      for (const files of item.placement ? [item] : bySize(item))
        put({ type: 'files', files, placement: item.placement });
      this.fileCount += fileCountOf(item.list);
      this.hasBlocks ||= item.placement !== undefined;
    } else {
      for (const placement of item.placements ?? [undefined]) {
        const { start = 0, end = Infinity } = placement ?? {};
        if (from > 0 && end <= from) continue;
        put({
          type: 'range',
          input: item,
          start: Math.max(start, from),
          end,
          placement: start < from ? undefined : placement,
        });
      }
      this.hasBlocks ||= item.placements !== undefined;
    }
  }

  /** All of them have been added. */
  remove(members: Members): void {
    this.list.splice(this.placeOf(members), 1);
    this.archiveCount--;
  }

  shift(count: number): Entry[] {
    const shifted = this.list.splice(0, count);
    for (const entry of shifted) if (entry.type === 'files') this.fileCount -= fileCountOf(entry.files.list);
    return shifted;
  }

  /** Makes two ranges of the first, which are both to run again. */
  halveFirst(): void {
    const first = this.list[0] as RangeEntry;
    const middle = Math.floor((first.start + first.end) / 2);
    first.piece = first.result = undefined;
    this.list.splice(1, 0, { ...first, start: middle });
    first.end = middle;
    first.isHalved = true;
  }

  /** Of those that no batch has, or only those of a `size`, up to `most`. It is that much while an input may still grow. */
  bytesLeft(most: number, size?: InputSize): number {
    const { list } = this;
    let bytes = 0;
    for (let i = list.length - 1; i >= 0 && bytes < most; i--) {
      const entry = list[i]!;
      if (entry.type === 'members' || list.length - i > MAX_INPUTS_PER_BATCH) return most;
      if (!isWork(entry) || entry.piece || (size && size !== sizeOf(entry))) continue;
      if (entry.type === 'files') bytes += totalSizeOf(entry.files.list);
      else if (entry.input.content.ended) bytes += Math.min(entry.end, entry.input.content.length) - entry.start;
      else return most;
    }
    return Math.min(bytes, most);
  }

  /** Gives a piece to some of the first `depth` entries. */
  take(depth: number, maxBytes: number, wholeInputsOnly: boolean, size?: InputSize): WorkEntry[] {
    const { list } = this;
    const taken: WorkEntry[] = [];
    let room = maxBytes;
    let places = MAX_INPUTS_PER_BATCH;
    for (let i = 0; i < Math.min(list.length, depth) && room > 0 && places > 0; i++) {
      const entry = list[i]!;
      if (!isWork(entry) || entry.piece || entry.placement || (size && size !== sizeOf(entry))) continue;
      if (entry.type === 'files' && sizeAt(entry.files.list, 0) > room) {
        if (wholeInputsOnly || (taken.length > 0 && sizeAt(entry.files.list, 0) <= MAX_UNCUT_BYTES)) break;
        this.takeOutFirstFile(i--, entry);
        continue;
      }
      const piece =
        entry.type === 'files' ? this.cutFiles(i, entry, room, places) : this.cutRange(i, entry, room, wholeInputsOnly);
      if (!piece && wholeInputsOnly) break;
      if (!piece) continue;
      entry.piece = piece;
      taken.push(entry);
      room -= costOf([piece], this.tuning);
      places -= inputsIn([piece]);
    }
    return taken;
  }

  /** The same for the entries of one block, which begins within `depth`. With `isGrowing`, the last block may get more. */
  takeBlock(
    depth: number,
    isGrowing: boolean,
    when: (block: Block) => 'now' | 'later' | 'never',
  ): PlacedInBlock[] | 'later' | 'empty' {
    const { list } = this;
    const tail = list.at(-1);
    const growing = isGrowing && tail && isWork(tail) ? tail.placement?.block : undefined;
    const taken: PlacedInBlock[] = [];
    let reach = 0;
    let last: { block: Block; answer: ReturnType<typeof when> } | undefined;
    let isWaiting = false;
    for (let i = 0; this.hasBlocks && i < list.length && (i < depth || taken.length > 0); i++) {
      const entry = list[i]!;
      if (!isWork(entry) || entry.piece || !entry.placement) continue;
      const { block } = entry.placement;
      if (last?.block !== block && taken.length > 0) break;
      if (last?.block !== block) last = { block, answer: block === growing ? 'later' : when(block) };
      if (last.answer === 'never') entry.placement = undefined;
      isWaiting ||= last.answer === 'later';
      if (last.answer !== 'now') continue;
      // Each candidate goes to one piece, so none may reach into the next. Slices can, and a dataset that is given twice.
      const placed = { entry, trustedEnd: 0, ...entry.placement! };
      if ((entry.type === 'range' ? entry.start : 0) - placed.origin < reach) break;
      if (entry.type === 'range') this.rejoin(i, entry);
      this.takeWhole(entry);
      taken.push(placed);
      reach = reachOf(placed, this.tuning.segmentBytes);
    }
    return taken.length > 0 ? taken : isWaiting ? 'later' : 'empty';
  }

  /** Cuts entries that have been searched at a position in their batch. Gives those on each side that has any. */
  cutAt(entries: readonly Placed[], position: number): Placed[][] {
    const { list } = this;
    const at = firstWhere(entries, (placed) => positionOf(placed) >= position) - 1;
    const whole = entries[at];
    if (!whole) return [[...entries]];
    const parts = cutEntry(whole, position, this.tuning.segmentBytes, this.isExcluded);
    list.splice(list.indexOf(whole.entry), 1, ...parts.map(({ entry }) => this.takeWhole(entry)));
    if (whole.entry.type === 'files' && parts.some(({ entry }) => entry.type === 'range')) this.fileCount--;
    const all = entries.toSpliced(at, 1, ...parts);
    const before = all.filter((part) => positionOf(part) < position);
    return [before, all.slice(before.length)].filter(({ length }) => length > 0);
  }

  private takeWhole(entry: WorkEntry): WorkEntry {
    const { cutter } = this;
    entry.piece =
      entry.type === 'files' ? cutter.wholeFiles(entry.files) : cutter.cut(entry.input, entry.start, entry.end);
    return entry;
  }

  /** It is usually one further on than last time. */
  private placeOf(members: Members): number {
    if (this.list[++this.lastPlace] !== members) this.lastPlace = this.list.indexOf(members);
    return this.lastPlace;
  }

  private cutRange(index: number, entry: RangeEntry, room: number, mustBeWhole: boolean): Piece | undefined {
    const { list } = this;
    this.rejoin(index, entry);
    const piece = this.cutter.cut(entry.input, entry.start, Math.min(entry.end, entry.start + room));
    if (!piece || (mustBeWhole && !isWhole(piece))) return undefined;
    entry.isHalved = false;
    if (piece.end < entry.end && !isLast(piece)) list.splice(index + 1, 0, { ...entry, start: piece.end });
    entry.end = piece.end;
    return piece;
  }

  /** Pieces that were given back are one range again. */
  private rejoin(index: number, entry: RangeEntry): void {
    const { list } = this;
    for (let next = list[index + 1]; next?.type === 'range' && next.input === entry.input; next = list[index + 1]) {
      if (entry.isHalved || next.piece || next.placement !== entry.placement) break;
      entry.end = next.end;
      list.splice(index + 1, 1);
    }
  }

  private cutFiles(index: number, entry: FilesEntry, room: number, maxFiles: number): Piece {
    const piece = this.cutter.cutFiles(entry.files, room, maxFiles);
    this.splitOff(index, entry, fileCountOf(piece.files!));
    entry.files = { ...entry.files, list: piece.files! };
    return piece;
  }

  /** Makes an ordinary input of it, so that it can be cut. */
  private takeOutFirstFile(index: number, entry: FilesEntry): void {
    const input = inputAt(entry.files, 0);
    this.splitOff(index, entry, 1);
    this.fileCount--;
    if (this.isExcluded?.(input.name)) this.list.splice(index, 1);
    else this.list[index] = { type: 'range', input, start: 0, end: Infinity, placement: undefined };
  }

  /** The files from `start` on get an entry of their own. */
  private splitOff(index: number, { files }: FilesEntry, start: number): void {
    if (start === fileCountOf(files.list)) return;
    this.list.splice(index + 1, 0, {
      type: 'files',
      files: { ...files, list: sliceList(files.list, start) },
      placement: undefined,
    });
  }
}
