/** Turns one input into its members and views (an archive's own bytes: see `Input.view`), through any nesting. */
import { describeLimit, KiB, MiB } from '../../base/limits.js';
import { FORMATS, isArchive, isOneOf, type ArchiveFormat, type Signature } from '../../protocol/signatures.js';
import type { UnpackTask } from '../../protocol/unpacking.js';
import { unpackWhole } from '../documents/document.js';
import { unpackMail, unpackMbox } from '../documents/mailbox.js';
import { withOfficeText } from '../documents/office.js';
import { archiveIn, isScript, isScriptWithArchive, MARK_BYTES } from '../formats/embedded.js';
import { HEAD_BYTES, signatureOf } from '../formats/signature.js';
import { unopened } from '../formats/unsupported.js';
import { endsZip, mayHideZip, Tail, TAIL_BYTES } from '../formats/zip-tail.js';
import { Reader, type Chunks } from '../reader.js';
import { unpack7z } from './7z.js';
import { unpackAr } from './ar.js';
import { ANOTHER_FOLLOWS, type Archive } from './archive.js';
import type { Budget } from './budget.js';
import { decompress } from './compressed.js';
import { unpackCpio } from './cpio.js';
import { unpackGzip } from './gzip.js';
import { unpackLz4 } from './lz4.js';
import type { Output, ViewWriter } from './output.js';
import { unpackRpm } from './rpm.js';
import { Shell } from './shell.js';
import { unpackTar } from './tar.js';
import { unpackLateZip, unpackZip } from './zip.js';
import { unpackZlib } from './zlib.js';
import { unpackZstd } from './zstd.js';

/** A new format needs a parser here, its name in `FORMATS`, and its first bytes in `formats/signature.ts`. */
const PARSERS: Record<ArchiveFormat, (archive: Archive) => Promise<void>> = {
  gzip: unpackGzip,
  tar: unpackTar,
  zip: unpackZip,
  zstd: unpackZstd,
  xz: (archive) => decompress(archive, 'xz'),
  lzma: (archive) => decompress(archive, 'lzma'),
  bzip2: (archive) => decompress(archive, 'bzip2'),
  lz4: unpackLz4,
  zlib: unpackZlib,
  '7z': unpack7z,
  ar: unpackAr,
  cpio: unpackCpio,
  rpm: unpackRpm,
  pdf: (archive) => unpackWhole(archive, 'pdf'),
  parquet: (archive) => unpackWhole(archive, 'parquet'),
  mail: unpackMail,
  mbox: unpackMbox,
  office: (archive) => withOfficeText(archive, unpackZip),
  'zip after other bytes': unpackLateZip,
  // The archive is found as any is that follows other bytes.
  'archive after a script': () => Promise.resolve(),
};
/** A longer path is cut in the member's name. The shell has all of it. */
const MAX_PATH_LENGTH = 4 * KiB;
/** How far an archive is sought after the end of another, or after the start of a script. */
const MAX_GAP_BYTES = MiB;

export interface Extraction {
  readonly task: UnpackTask;
  readonly output: Output;
  readonly budget: Budget;
  /** The bytes ended early for a reason that has its own skip. */
  isCutOff(): boolean;
  isExcluded(name: string): Promise<boolean>;
  /** Lets the thread's other tasks run, if it is their turn. Throws once this one is cancelled. */
  giveWay(): Promise<void>;
}

async function extract(extraction: Extraction, name: string, reader: Reader, depth: number): Promise<void> {
  const { task, output } = extraction;
  const head = Buffer.from((await reader.peek(HEAD_BYTES)).subarray(0, HEAD_BYTES));
  const mayHide = mayHideZip(head);
  let signature = signatureOf(head, undefined, name === task.name ? '' : name);
  if (signature === 'plain' && mayHide) signature = await hiddenSignature(reader);
  const tail = signature === 'plain' && mayHide ? new Tail() : undefined;
  if (isOneOf(FORMATS, signature) && !task.formats.includes(signature)) {
    output.skip(unopened(name, signature));
  } else if (isOneOf(FORMATS, signature)) {
    if (name !== task.name && (await extraction.isExcluded(name))) {
      while ((await reader.peek()).length > 0) {
        reader.take(reader.available);
        await extraction.giveWay();
      }
      return;
    }
    if (depth < task.limits.maxArchiveDepth) return unpack(extraction, name, signature, reader, depth);
    const message = `It is an archive beyond ${describeLimit(task.limits, 'maxArchiveDepth')}.`;
    output.skip({ input: name, code: 'limit', message });
  }
  const begins = { type: 'member', name, signature } as const;
  if (!tail) return output.emit(begins, reader.take(reader.available), reader.stream());
  await output.emit(begins, undefined, keepingTail(reader, tail));
  const hidden = signatureOf(head, tail.bytes);
  if (hidden !== 'plain') output.skip(unopened(name, hidden));
}

/** A member's end comes too late to tell of an archive in it, unless the member is small. A script is searched from its start. */
async function hiddenSignature(reader: Reader): Promise<Signature> {
  const head = await reader.peek();
  if (isScript(head)) {
    const bytes = (await reader.peek(MAX_GAP_BYTES)).subarray(0, MAX_GAP_BYTES);
    return isScriptWithArchive(bytes) ? 'archive after a script' : 'plain';
  }
  const bytes = await reader.peek(TAIL_BYTES + 1);
  return bytes.length <= TAIL_BYTES && endsZip(bytes) ? 'zip after other bytes' : 'plain';
}

async function* keepingTail(reader: Reader, tail: Tail): Chunks<void> {
  for await (const bytes of reader.stream()) {
    tail.add(Buffer.from(bytes.subarray(-TAIL_BYTES)));
    yield bytes;
  }
}

export async function unpack(
  extraction: Extraction,
  name: string,
  format: ArchiveFormat,
  source: Reader,
  depth: number,
): Promise<void> {
  const { task, output, budget } = extraction;
  const packed = depth >= task.packedFromDepth ? output.beginView() : undefined;
  const reader = new Reader(passOn(extraction, source, packed));
  const shellView = output.beginView();
  const shell = new Shell(reader, shellView);
  const nameOf = (path: string | undefined): string =>
    path === undefined ? name : `${name}!${path.replace(/^(\.\/+)+/, '').slice(0, MAX_PATH_LENGTH)}`;
  const archive: Archive = {
    reader,
    shell,
    budget,
    limits: task.limits,
    giveWay: () => extraction.giveWay(),
    text: (content, path) =>
      output.emit({ type: 'member', name: nameOf(path), signature: 'plain' }, undefined, content.stream()),
    member: async (content, path) => {
      const memberName = nameOf(path);
      // Each member repeats the names of all the archives around it.
      if (depth > 0 && path !== undefined) await budget.spend(name.length - task.name.length);
      await extract(extraction, memberName, content, depth + 1);
    },
    skip: (code, message, path) => {
      if (code !== 'damaged' || !extraction.isCutOff()) output.skip({ input: nameOf(path), code, message });
    },
    nextArchive: () =>
      task.formats.includes('archive after a script') ? nextArchive(archive, task.formats) : Promise.resolve(undefined),
  };
  for (let next: ArchiveFormat | undefined = format, start = -1; next; next = await archive.nextArchive()) {
    // A parser that took nothing has said why.
    if (reader.position === start) break;
    if (next !== 'archive after a script') start = reader.position;
    await PARSERS[next === 'zip' && task.formats.includes('office') ? 'office' : next](archive);
  }

  const skipFollower = (): void => {
    if (!extraction.isCutOff()) output.skip({ input: name, code: 'unsupported', message: ANOTHER_FOLLOWS });
  };
  // Trailing bytes can be any number, so they stream after what the shell has gathered.
  if (shell.isOpenAt(reader.position) || (await reader.skipZeros())) await shell.continueAt(reader.position);
  if (isArchive(signatureOf(await reader.peek(HEAD_BYTES)))) skipFollower();
  if (shell.segments.length > 0) {
    const tail = new Tail();
    tail.add(shellView.rest);
    const segments = Float64Array.from(shell.segments);
    const trailing = watching(keepingTail(reader, tail), skipFollower);
    await output.emit(
      { type: 'shell', name, view: shellView.id, segments, isDocument: shell.isDocument },
      shellView.rest,
      trailing,
    );
    if (endsZip(tail.bytes)) skipFollower();
  }
  if (packed) await output.emit({ type: 'packed', name, view: packed.id }, packed.rest);
}

async function nextArchive(
  { reader, shell, budget }: Archive,
  formats: readonly ArchiveFormat[],
): Promise<ArchiveFormat | undefined> {
  if (budget.isSpent || !(shell.isOpenAt(reader.position) || (await reader.skipZeros()))) return undefined;
  if (!isArchive(signatureOf(await reader.peek(HEAD_BYTES)))) {
    // Widened in steps, so that many short gaps do not each cost a search of the longest.
    let gap = -1;
    for (let length = KiB; gap < 0 && length <= MAX_GAP_BYTES; length *= 4)
      gap = archiveIn((await reader.peek(length)).subarray(0, length));
    if (gap < 0) return undefined;
    await shell.copy(reader.stream(gap));
  }
  const signature = signatureOf(await reader.peek(HEAD_BYTES));
  return isOneOf(formats, signature) && (await budget.countEntry()) ? signature : undefined;
}

async function* watching(chunks: Chunks<void>, onArchive: () => void): Chunks<void> {
  let last = Buffer.alloc(0);
  for await (const bytes of chunks) {
    last = Buffer.concat([last.subarray(-MARK_BYTES), bytes]);
    if (archiveIn(last) >= 0) onArchive();
    yield bytes;
  }
}

async function* passOn(extraction: Extraction, source: Reader, copy: ViewWriter | undefined): Chunks<void> {
  for await (const bytes of source.stream()) {
    await extraction.giveWay();
    await extraction.output.flushIfFull();
    await copy?.write(bytes);
    yield bytes;
  }
}
