/** One way to read a piece: as the bytes that it is, or as the text that they are in UTF-16. */
import type { Distance } from '../protocol/piece.js';
import type { Haystack } from '../regex/haystack.js';
import type { TextStart } from './context/surroundings.js';

export interface Reading {
  /** All of the text that can be read, also outside the piece. */
  readonly haystack: Haystack;
  /** The piece, as offsets in that text. */
  readonly start: number;
  readonly end: number;
  /** What a rule's number is raised by in the keys of a hit table. */
  readonly keyOffset: number;
  readonly textStart: TextStart;
  /** Where the text begins for this rule. */
  readonly beginFor: (rule: number) => number;
  /** An offset inside a character goes to its start, or with `roundUp` to its end. */
  toInput(offset: number, roundUp: boolean): number;
  fromInput(offset: number): number;
  /** From the piece's start. The result is valid until the next call. */
  distanceTo(offset: number): Distance;
}
