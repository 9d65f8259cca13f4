/** What waits in a scan's window. */
import type { Files, Input, LinkItem, Members, SkipItem } from '../inputs/input.js';
import type { FilesPlacement, Placement } from '../inputs/placement.js';
import type { CreatedTables } from '../protocol/catalog.js';
import type { HitTable } from '../protocol/hit-table.js';
import type { Piece, PieceResult } from '../protocol/piece.js';

interface Work {
  /** Set while a batch has it, and after. */
  piece?: Piece | undefined;
  result?: PieceResult | undefined;
  table?: HitTable;
  /** Its place in a block, for as long as it is to be scanned there. */
  placement: FilesPlacement | Placement | undefined;
}

/** A range of an input. Until it is cut, the last of an input has no end. */
export interface RangeEntry extends Work {
  readonly type: 'range';
  readonly input: Input;
  readonly start: number;
  end: number;
  /** It is not to be joined with the next range when it is cut. */
  isHalved?: boolean;
  /** By reading, the catalogs at its cuts. They are set once it is known to be right. */
  created?: { readonly from: readonly CreatedTables[]; readonly to: readonly CreatedTables[] };
}

export interface FilesEntry extends Work {
  readonly type: 'files';
  files: Files;
}

export type WorkEntry = RangeEntry | FilesEntry;
export type Entry = WorkEntry | SkipItem | LinkItem | Members;

export function isWork(entry: Entry): entry is WorkEntry {
  return entry.type === 'range' || entry.type === 'files';
}
