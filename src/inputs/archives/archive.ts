/** What the parser of a format is given. Parsers never throw for bad bytes: they report a skip and go on or stop. */
import type { Limits } from '../../base/limits.js';
import type { ArchiveFormat } from '../../protocol/signatures.js';
import type { Skip } from '../../protocol/skip.js';
import type { Chunks, Reader } from '../reader.js';
import type { Budget } from './budget.js';
import type { Shell } from './shell.js';

export interface Archive {
  /** What the parser leaves unread goes to the shell: the archive's bytes outside its members. */
  readonly reader: Reader;
  readonly shell: Shell;
  readonly budget: Budget;
  readonly limits: Limits;
  /** Reads `content` to its end. Without a `path`, it has the archive's own name. */
  member(content: Reader, path?: string): Promise<void>;
  /** The same for a document's text, which is not looked at for a format. */
  text(content: Reader, path: string, hasCells: boolean): Promise<void>;
  /** Adds the bytes from `offset` on to the shell, first those at hand, and then unpacks any archives among them. */
  searched(offset: number, bytes: Buffer, rest: Chunks<void>): Promise<void>;
  /** These two are as in `Extraction`. */
  hasArrived(): boolean;
  giveWay(): Promise<void>;
  /** `message` never quotes the archive. */
  skip(code: Skip['code'], message: string, path?: string): void;
  /** Goes to the start of an archive that follows soon, if there is one. The bytes before it go to the shell. */
  nextArchive(): Promise<ArchiveFormat | undefined>;
}

export const CUT_SHORT = 'The archive is cut short.';
export const ANOTHER_FOLLOWS = 'Another archive follows its end, and only the raw bytes of that were scanned.';
export const CORRUPT = 'Its compressed data is corrupt.';
export const BAD_CHECKSUM = 'Its checksum or size does not match its content.';
