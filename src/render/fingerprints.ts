/** Reads the fingerprints of a hit table's rows. */
import { FINGERPRINT_LENGTH, hexOf, OF_PLACE_WITH_HASH, STEM_LENGTH, stemOf } from '../protocol/fingerprint.js';
import { cellOf, COLUMNS, LINES, textOf, textStartOf, type HitTable } from '../protocol/hit-table.js';
import type { Distance } from '../protocol/piece.js';

/** `base` is the distance from the input's start to that of the row's piece. */
export function fingerprintOf(table: HitTable, row: number, base: Distance): string {
  const start = textStartOf(table, row);
  if (table.text[start]! > OF_PLACE_WITH_HASH) return textOf(table, start, start + FINGERPRINT_LENGTH);
  const lines = cellOf(table, row, LINES);
  const column = (lines > 0 ? 0 : base.columns) + cellOf(table, row, COLUMNS) + 1;
  return textOf(table, start + 1, start + 1 + STEM_LENGTH) + hexOf(base.lines + lines + 1) + hexOf(column);
}

/** The hash that a fingerprint of a place stands in for, if the scan asked for it. */
export function hiddenHashOf(table: HitTable, row: number): string | undefined {
  const start = textStartOf(table, row);
  const at = start + 1 + STEM_LENGTH;
  return table.text[start] === OF_PLACE_WITH_HASH ? textOf(table, at, at + FINGERPRINT_LENGTH) : undefined;
}

/** A scan's `ignore`. */
export class Ignored {
  private readonly fingerprints: ReadonlySet<string>;
  /** A small hash of each stem. Few rows have one of them, which spares the others a string. */
  private readonly stems: ReadonlySet<number>;

  constructor(fingerprints: readonly string[]) {
    this.fingerprints = new Set(fingerprints);
    this.stems = new Set(fingerprints.map((one) => mixOf(Buffer.from(stemOf(one)), 0)));
  }

  has(table: HitTable, row: number, base: Distance): boolean {
    const { fingerprints, stems } = this;
    const { text } = table;
    const start = textStartOf(table, row);
    const hasMark = text[start]! <= OF_PLACE_WITH_HASH;
    if (stems.has(mixOf(text, start + Number(hasMark))) && fingerprints.has(fingerprintOf(table, row, base)))
      return true;
    return text[start] === OF_PLACE_WITH_HASH && fingerprints.has(hiddenHashOf(table, row)!);
  }
}

function mixOf(text: Uint8Array, at: number): number {
  let mixed = 0;
  for (let i = 0; i < STEM_LENGTH; i++) mixed = Math.imul(mixed ^ (text[at + i] ?? 0), 0x9e3779b1);
  return mixed >> 2;
}
