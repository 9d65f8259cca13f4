/** Gives each input of a batch its slot. Only here does a file of a list get a piece of its own. */
import { contextStart, layOut, originAfter, type Bounds, type Slot } from '../protocol/batch-layout.js';
import { fileCountOf, nameAt, sizeAt, sourceAt, type FileList } from '../protocol/file-list.js';
import type { MatchOptions, Piece } from '../protocol/piece.js';
import type { Source } from '../protocol/source.js';
import type { BlockContent, BlockUse } from '../protocol/worker.js';
import type { Readable } from '../regex/haystack.js';
import { exclusionOf } from '../rules/allowance.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { TextRange } from './batch-text.js';

export interface InputSlot extends Slot {
  /** Which of the task's pieces it comes from, and which of that piece's files it is. */
  readonly pieceIndex: number;
  readonly file: number;
}

export interface Slots extends Bounds {
  /** Without the files that the rules' allowlists exclude. */
  readonly slots: readonly InputSlot[];
  /** What must be read. Nothing, for a block that is on the device already. */
  readonly ranges: readonly TextRange[];
}

/** The layout of a block, or of the batch that a slice is cut from. */
type KnownLayout = Pick<BlockUse, 'length' | 'places'> & Partial<Pick<BlockUse, keyof Bounds | 'contents'>>;

export function slotsOf(pieces: readonly Piece[], set: RuleSet, segmentBytes: number, known?: KnownLayout): Slots {
  const inputs: { -readonly [Name in keyof InputSlot]: InputSlot[Name] }[] = [];
  pieces.forEach((piece, pieceIndex) => {
    const { origin = 0, trustedEnd = 0 } = known?.places[pieceIndex] ?? {};
    const { files, options } = piece;
    if (!files) {
      inputs.push({ piece, origin, trustedEnd, pieceIndex, file: 0 });
      return;
    }
    const isExcluded = exclusionOf(set, options.commit);
    placeFiles(files, origin, segmentBytes, (file, origin, size) => {
      const whole = new ListedFile(files, file, size, options);
      if (!isExcluded?.(whole.inputName)) inputs.push({ piece: whole, origin, trustedEnd: size, pieceIndex, file });
    });
  });
  if (known)
    return {
      anchorEnd: 0,
      stepLimit: 0,
      ...known,
      slots: inputs,
      ranges: rangesOf(known.contents ?? [], segmentBytes),
    };
  const { slots, length, anchorEnd, stepLimit } = layOut(
    inputs.map(({ piece }) => piece),
    segmentBytes,
  );
  const ranges = slots.map(({ piece, origin, trustedEnd }, i): TextRange => {
    inputs[i]!.origin = origin;
    inputs[i]!.trustedEnd = trustedEnd;
    return { source: piece.source, origin, start: contextStart(piece.start), end: piece.readableEnd };
  });
  return { slots: inputs, length, anchorEnd, stepLimit, ranges };
}

/** Most files of a block have no candidate, and nobody asks for their names or their bytes. */
class ListedFile implements Piece {
  readonly start = 0;
  readonly readableEnd: number;
  readonly isFinal = true;
  readonly encoding = undefined;
  readonly layout = undefined;
  private knownName: string | undefined;

  constructor(
    private readonly list: FileList,
    private readonly file: number,
    readonly end: number,
    readonly options: MatchOptions,
  ) {
    this.readableEnd = end;
  }

  get inputName(): string {
    return (this.knownName ??= nameAt(this.list, this.file));
  }

  get source(): Source {
    return sourceAt(this.list, this.file);
  }

  get readable(): Readable {
    return { start: 0, end: this.end, isFinal: true };
  }
}

function rangesOf(contents: readonly BlockContent[], segmentBytes: number): TextRange[] {
  const ranges: TextRange[] = [];
  for (const content of contents) {
    if (content.type === 'range') {
      ranges.push(content);
      continue;
    }
    placeFiles(content.list, content.origin, segmentBytes, (file, origin, end) => {
      ranges.push({ source: sourceAt(content.list, file), origin, start: 0, end });
    });
  }
  return ranges;
}

function placeFiles(
  list: FileList,
  firstOrigin: number,
  segmentBytes: number,
  visit: (file: number, origin: number, size: number) => void,
): void {
  for (let file = 0, origin = firstOrigin; file < fileCountOf(list); file++) {
    const size = sizeAt(list, file);
    visit(file, origin, size);
    origin = originAfter(origin, size, segmentBytes);
  }
}
