/** What a scan reads: named content that may still be arriving, or the reason why something cannot be read. */
import type { Decoding } from '../protocol/decodings.js';
import {
  fileCountOf,
  nameAt,
  signatureAt,
  sizeAt,
  sourceAt,
  timesAt,
  type FileList,
  type FileTimes,
} from '../protocol/file-list.js';
import type { ArchiveView } from '../protocol/render.js';
import type { ArchiveFormat, Encoding, Layout, Signature } from '../protocol/signatures.js';
import type { Skip } from '../protocol/skip.js';
import type { Source } from '../protocol/source.js';
import { signatureOfEnds } from '../formats/signature.js';
import type { Block, FilesPlacement, Placement } from './placement.js';
import type { S3Object } from './s3/client.js';

export interface Content {
  /** How many bytes can be read now. */
  readonly length: number;
  readonly ended: boolean;
  /** Bytes up to here have waited long enough: scan them without waiting for a full batch. */
  readonly overdue: number;
  /** In a stream that has had to wait, where its last whole line ended. */
  readonly overdueLines?: number;
  /** Its bytes take memory or spool space until they are released. */
  readonly isHeld: boolean;
  readonly error: Error | undefined;
  /** Called after any of the above changes. */
  onChange: () => void;
  source(start: number, end: number): Source;
  /** Nothing before `position` will be read again, except for the first `keptBytes`. */
  release(position: number, keptBytes?: number): void;
  /** A match that is open from `start` needs bytes after `end`. Throws if the spool has no room for it. */
  hold(start: number, end: number): void;
  close(): void;
}

export interface Input {
  readonly type: 'input';
  readonly name: string;
  /** Its place in the request. */
  readonly index: number;
  /** In a dataset: the place there of the input that it comes from. */
  readonly part?: number | undefined;
  readonly content: Content;
  /** For a file under a root: its times when it was listed. */
  readonly times?: FileTimes | undefined;
  /** For an object in S3: the version that was listed. */
  readonly object?: S3Object | undefined;
  /** For an archive that is kept unpacked: what unpacking it would give, if that is known for these options. */
  readonly replay?: Replayer | undefined;
  /** What its byte order mark announces, if marks are being decoded. The content still begins with the mark. */
  readonly encoding?: Encoding | undefined;
  readonly layout?: Layout | undefined;
  /** Set for an archive's own bytes: all of them (`packed`), or those outside its members (`shell`). See `countsAsInput`. */
  readonly view?: ArchiveView | undefined;
  /** In a dataset: where its ranges lie on the device, in order. */
  readonly placements?: readonly Placement[] | undefined;
  /** For a member or view: the top-level input that it was unpacked from. */
  readonly origin?: Input | undefined;
  /** What its first bytes show, if whoever listed it has looked. */
  readonly signature?: Signature | undefined;
  /** The only formats to open, where a job goes on within an input that a release with fewer of them began. */
  readonly formats?: readonly ArchiveFormat[] | undefined;
}

/** Consecutive plain files, which need no object each. */
export interface Files {
  readonly type: 'files';
  readonly list: FileList;
  /** As in `Input`. */
  readonly part?: number | undefined;
  readonly placement?: FilesPlacement | undefined;
}

export interface SkipItem {
  readonly type: 'skip';
  readonly skip: Skip;
}

/** A link in a folder that is broken or leads out of the roots. It holds none of the folder's bytes, so it is only counted. */
export interface LinkItem {
  readonly type: 'link';
  readonly name: string;
}

export type ScanItem = Input | Files | SkipItem | LinkItem;

/** What an archive holds, in the archive's place. The inputs after it need not wait until it is unpacked. */
export interface Members {
  readonly type: 'members';
  readonly items: AsyncIterable<Input | SkipItem>;
  /** Gives the first of them early, if it turns out to be long before it is asked for. Otherwise it never settles. */
  readonly longFirst: Promise<Input>;
}

export function skipItem(input: string, code: Skip['code'], message: string): SkipItem {
  return { type: 'skip', skip: { input, code, message } };
}

export type Replayer = (origin: Input, options: UnpackOptions) => Iterable<Input | SkipItem> | undefined;

export interface Inputs extends AsyncIterable<ScanItem> {
  /** Set if there is only this one, and it is in memory. */
  readonly only?: Input;
  /** The blocks in which they lie, unless they have changed. */
  readonly blocks?: readonly Block[];
}

export class OnlyInput implements Inputs {
  constructor(readonly only: Input) {}

  async *[Symbol.asyncIterator](): AsyncGenerator<Input> {
    yield this.only;
  }
}

const ignore = (): void => undefined;

/** Content that is all there and stays where it is. */
export function fixedContent(length: number, source: Source): Content {
  return {
    length,
    ended: true,
    overdue: length,
    isHeld: false,
    error: undefined,
    onChange: ignore,
    source: () => source,
    release: ignore,
    hold: ignore,
    close: ignore,
  };
}

/** For bytes that are few enough to travel with their batch. */
export function inlineInput(name: string, index: number, bytes: Buffer): Input {
  const content = fixedContent(bytes.length, { kind: 'inline', start: 0, bytes });
  return { type: 'input', name, index, content, signature: signatureOfEnds(bytes, bytes, name) };
}

/**
 * An input as one scan sees it. There can be thousands, and a spread would give each a shape of its own, which
 * slows all code that they pass through.
 */
export function renamed(
  input: Input,
  name: string,
  index: number,
  own: Partial<Pick<Input, 'content' | 'origin' | 'encoding' | 'layout' | 'replay'>>,
): Input {
  return {
    type: input.type,
    name,
    index,
    part: input.part,
    content: own.content ?? input.content,
    times: input.times,
    object: input.object,
    replay: own.replay,
    encoding: own.encoding,
    layout: own.layout ?? input.layout,
    view: input.view,
    placements: input.placements,
    origin: own.origin,
    signature: input.signature,
    formats: input.formats,
  } satisfies Record<keyof Input, unknown>;
}

export function defaultName(index: number): string {
  return `input-${index}`;
}

/** One of the files as an input of its own, without a placement. */
export function inputAt({ list, part }: Files, i: number): Input {
  return {
    type: 'input',
    name: nameAt(list, i),
    index: list.index,
    part,
    content: fixedContent(sizeAt(list, i), sourceAt(list, i)),
    times: timesAt(list, i),
    signature: signatureAt(list, i),
  };
}

export function inputsOf(files: Files): Input[] {
  return Array.from({ length: fileCountOf(files.list) }, (_, i) => inputAt(files, i));
}

export interface UnpackOptions {
  readonly decode: readonly Decoding[];
  /** Each archive is also wanted as it came. */
  readonly wantsPacked: boolean;
  /** An input or member that it excludes is dropped, with its skips and all within it. `Files` are left as they are. */
  readonly isExcluded?: ((name: string) => boolean) | undefined;
  /** Ends every wait, with its reason. */
  readonly signal: AbortSignal;
}
