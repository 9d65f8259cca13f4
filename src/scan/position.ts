/** How far a scan has got, in a form that lets a job go on from there after a restart. */
import type { Input } from '../inputs/input.js';
import type { CreatedTables } from '../protocol/catalog.js';
import type { OpenTables } from '../protocol/open-tables.js';
import { NO_DISTANCE, type Distance } from '../protocol/piece.js';

/**
 * Within a top-level input. Jobs store it as JSON, and it holds no bytes of the input but a hit's `field`.
 *
 * Say that 12 MiB are done (`offset`), and a hit 1 KiB before that still waits for a match that it requires. Then it is
 * the first to be reported (`reportFrom`), and the scan starts again with the piece at 8 MiB (`cut`), which holds the
 * hits that it may be compared with.
 */
export interface ResumePoint {
  /** How many of an archive's members and views are done. */
  readonly member: number;
  /** The CRC-32 of the next one's name. A document that passes a limit in only one run changes the count. */
  readonly nameCrc?: number | undefined;
  /** The bytes of the next that are done. */
  readonly offset: number;
  /** Scanning starts again here, which is before `offset` where hits depend on earlier ones. */
  readonly cut: JoinState;
  /** Hits that start before this are reported. */
  readonly reportFrom: number;
  /** An encoded run in it has been a skip, for whatever reason. */
  readonly hasCrowdedRun: boolean;
}

/** What joining knows at the start of a piece. */
export interface JoinState {
  readonly offset: number;
  readonly base: Distance;
  /** As in `Joiner`. */
  readonly cursors: readonly (readonly [number, number])[];
  readonly tables?: OpenTables | undefined;
  readonly created?: readonly CreatedTables[] | undefined;
}

export const AT_START: JoinState = { offset: 0, base: NO_DISTANCE, cursors: [] };

export interface ScanPosition {
  /** The top-level input in hand, and how many the scan began before it. */
  readonly input: Input;
  readonly ordinal: number;
  /** In an archive, it runs on through the members and views, each of which adds one more than its length. */
  readonly position: number;
  readonly resume: ResumePoint;
}

export interface Checkpoints {
  /** Asked before each piece. For a list of files, `input` is the first. */
  isDue(input: Input, start: number): boolean;
  /** The scan's output and summary cover exactly what lies before `position`. */
  save(position: ScanPosition): Promise<void>;
  /** Where the first input goes on. */
  readonly from?: ScanPosition | undefined;
}
