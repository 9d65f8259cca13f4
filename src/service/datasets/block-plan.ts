/**
 * Which block each of a dataset's inputs lies in, kept from one scan to the next. The dataset is planned in sections,
 * each of one block or a few. Whether a section ends after an input depends only on that input's name and size, so a
 * change to one file leaves the other sections as they were.
 */
import { isDeepStrictEqual } from 'node:util';
import { BlockCutter, MAX_INPUTS_PER_BLOCK, type BlockSize } from '../../dispatch/blocks.js';
import type { ResidentBlocks } from '../../dispatch/resident-blocks.js';
import { inputAt, type Files, type Input } from '../../inputs/input.js';
import type { Block } from '../../inputs/placement.js';
import { fileCountOf, nameAt, sizeAt, sliceList } from '../../protocol/file-list.js';
import { isPlaced } from './archive.js';
import { countsOf, isUnpackable, withStamp, type DatasetItem } from './items.js';

interface Section {
  readonly items: readonly DatasetItem[];
  /** The same, with their placements. */
  readonly placed: readonly DatasetItem[];
  readonly blocks: readonly Block[];
  /** It ends only because the dataset did, and so may grow. */
  readonly isOpen: boolean;
}

/** An item, or as much of a list as lies in one section. */
interface Cut {
  readonly item: DatasetItem;
  readonly endsSection: boolean;
}

/** Sections take this share of a block, on average. */
const USUAL_SHARE = 1 / 2;

export class BlockPlan {
  private sections: Section[] = [];
  private cuts = new WeakMap<DatasetItem, Cut[]>();
  private size: BlockSize | undefined;
  private isClosed = false;

  constructor(
    private readonly dataset: string,
    private readonly residentBlocks: ResidentBlocks,
  ) {}

  get blocks(): Block[] {
    return this.sections.flatMap(({ blocks }) => blocks);
  }

  /** The dataset's name is free, or another's, and so is its place on the device. */
  close(): void {
    this.isClosed = true;
    this.residentBlocks.drop(this.dataset);
  }

  /** Gives a test of whether an item lies in a block that is not planned yet. */
  newFromNow(): (item: DatasetItem) => boolean {
    const known = new Set(this.blocks.map(({ key }) => key));
    return (item) => placementsOf(item).some(({ block }) => !known.has(block.key));
  }

  /**
   * Takes all of the dataset, and gives it with placements. A section whose items are the same objects is kept, unless it
   * is open and `joinsOpen` is set. The plan is then the one that a new dataset would get.
   */
  async *update(listing: AsyncIterable<DatasetItem>, joinsOpen = false): AsyncGenerator<readonly DatasetItem[]> {
    if (!this.prepare()) {
      for await (const item of listing) yield [item];
      return;
    }
    const earlier = this.sections;
    const byFirstItem = new Map(
      earlier.flatMap(({ items, isOpen }, i) => (isOpen && joinsOpen ? [] : [[items[0], i]])),
    );
    const sections: Section[] = [];
    /** New sections wait until it is known which old ones they replace, since those may hold the memory that they need. */
    const waiting: Section[] = [];
    let next = 0;
    const replaceUpTo = (end: number, kept: Section[]): DatasetItem[] => {
      this.replan(waiting, earlier.slice(next, end));
      next = end + kept.length;
      const settled = [...waiting.splice(0), ...kept];
      for (const section of settled) sections.push(section);
      // A block that an earlier scan could not use gets another try.
      for (const block of kept.flatMap(({ blocks }) => blocks)) block.isUnusable = false;
      return settled.flatMap(({ placed }) => placed);
    };
    let items: DatasetItem[] = [];
    try {
      for await (const whole of listing) {
        for (const { item, endsSection } of this.cutsOf(whole)) {
          items.push(item);
          const at = byFirstItem.get(items[0]) ?? -1;
          const known = at >= next ? earlier[at] : undefined;
          if (known?.items.length === items.length && known.items.every((old, i) => old === items[i])) {
            yield replaceUpTo(at, [known]);
            items = [];
          } else if (endsSection) {
            waiting.push(this.sectionOf(items, false));
            if (next === earlier.length) yield replaceUpTo(next, []);
            items = [];
          }
        }
      }
      if (items.length > 0) waiting.push(this.sectionOf(items, true));
      yield replaceUpTo(earlier.length, []);
    } finally {
      this.sections = [...sections, ...earlier.slice(next)];
    }
  }

  /**
   * Takes new items at the dataset's end, and gives what is to be loaded. Open sections are joined when they are of a
   * size, as a binary counter carries: there stay few of them, and no input is loaded more than a few times.
   */
  append(added: readonly DatasetItem[]): DatasetItem[] {
    if (!this.prepare()) return [];
    const { sections } = this;
    const placed: (readonly DatasetItem[])[] = [];
    const cuts = added.flatMap((item) => this.cutsOf(item));
    let items: DatasetItem[] = [];
    for (const [i, { item, endsSection }] of cuts.entries()) {
      items.push(item);
      if (!endsSection && i < cuts.length - 1) continue;
      const joined: Section[] = [];
      for (
        let last;
        (last = sections.at(-1))?.isOpen && (endsSection || this.shareOf(last.items) < 2 * this.shareOf(items));
      ) {
        joined.push(sections.pop()!);
        items = [...last.items, ...items];
      }
      const section = this.sectionOf(items, !endsSection);
      this.replan([section], joined);
      sections.push(section);
      placed.push(section.placed);
      items = [];
    }
    return placed.flat();
  }

  /** Returns whether blocks are wanted at all. */
  private prepare(): boolean {
    const size = this.isClosed ? undefined : this.residentBlocks.blockSize;
    if (!isDeepStrictEqual(size, this.size)) {
      this.replan([], this.sections.splice(0));
      [this.size, this.cuts] = [size, new WeakMap()];
    }
    return size !== undefined;
  }

  private replan(added: readonly Section[], removed: readonly Section[]): void {
    if (this.isClosed || added.length + removed.length === 0) return;
    const blocksOf = (sections: readonly Section[]): Block[] => sections.flatMap(({ blocks }) => blocks);
    this.residentBlocks.replan(this.dataset, blocksOf(added), blocksOf(removed));
  }

  private cutsOf(item: DatasetItem): Cut[] {
    let cuts = this.cuts.get(item);
    if (cuts) return cuts;
    if (item.type === 'files') cuts = this.cutList(item);
    else cuts = [{ item, endsSection: item.type === 'input' && isSectionEnd(item.name, this.shareOf([item])) }];
    this.cuts.set(item, cuts);
    return cuts;
  }

  /** A file that is larger than a block becomes an input, which can lie in several. */
  private cutList(files: Files & DatasetItem): Cut[] {
    const { list, part } = files;
    const { maxBytes } = this.size!;
    const cuts: Cut[] = [];
    let start = 0;
    const cutAt = (end: number, endsSection: boolean): void => {
      if (end > start) cuts.push({ item: { ...files, list: sliceList(list, start, end) }, endsSection });
      start = end;
    };
    for (let i = 0; i < fileCountOf(list); i++) {
      if (sizeAt(list, i) > maxBytes) {
        cutAt(i, false);
        cuts.push({ item: { ...withStamp(inputAt(files, start++)), part }, endsSection: true });
      } else if (isSectionEnd(nameAt(list, i), shareOfBlock(1, sizeAt(list, i), maxBytes))) {
        cutAt(i + 1, true);
      }
    }
    cutAt(fileCountOf(list), false);
    return cuts;
  }

  private shareOf(items: readonly DatasetItem[]): number {
    const { inputs, bytes } = countsOf(items);
    return shareOfBlock(Math.max(inputs, items.length), bytes, this.size!.maxBytes);
  }

  private sectionOf(items: readonly DatasetItem[], isOpen: boolean): Section {
    const cutter = new BlockCutter(this.dataset, this.size!);
    const placed = items.map((item): DatasetItem | DatasetItem[] => {
      if (item.type === 'files') return cutter.addFiles(item);
      if (item.type !== 'input') return item;
      const { stamp, unpacked } = item;
      if (!isUnpackable(item)) return { ...item, placements: cutter.addInput(item, stamp) };
      const place = (member: Input, i: number): Input =>
        isPlaced(member) ? { ...member, placements: cutter.addInput(member, `${stamp}!${i}`) } : member;
      return { ...item, unpacked: unpacked && { ...unpacked, inputs: unpacked.inputs.map(place) } };
    });
    cutter.endBlock();
    return { items, placed: placed.flat(), blocks: cutter.blocks, isOpen };
  }
}

function placementsOf(item: DatasetItem): readonly { block: Block }[] {
  if (item.type === 'files') return item.placement ? [item.placement] : [];
  if (item.type !== 'input') return [];
  return (item.unpacked?.inputs ?? [item]).flatMap(({ placements = [] }) => placements);
}

function shareOfBlock(inputs: number, bytes: number, maxBytes: number): number {
  return Math.max(bytes / maxBytes, inputs / MAX_INPUTS_PER_BLOCK);
}

/** By a number from 0 to 1 that looks random, and is always the same for a name. */
function isSectionEnd(name: string, share: number): boolean {
  let mixed = 0;
  for (let i = 0; i < name.length; i++) mixed = Math.imul(mixed ^ (mixed >>> 15) ^ name.charCodeAt(i), 0x9e3779b1);
  return (mixed >>> 0) / 2 ** 32 < share / USUAL_SHARE;
}
