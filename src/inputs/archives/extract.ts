/** Turns one input into its members and views (an archive's own bytes: see `Input.view`), through any nesting. */
import { describeLimit, KiB, MiB } from '../../base/limits.js';
import { FORMATS, isArchive, isOneOf, type ArchiveFormat, type Signature } from '../../protocol/signatures.js';
import type { UnpackTask } from '../../protocol/unpacking.js';
import { unpackWhole } from '../documents/document.js';
import { unpackMail, unpackMbox } from '../documents/mailbox.js';
import { withOfficeText } from '../documents/office.js';
import { ALL_MARKS, archiveIn, archiveInPart, ArchiveWatch, MARK_BYTES } from '../../formats/embedded.js';
import { isScript } from '../../formats/program.js';
import { HEAD_BYTES, signatureOf, signatureOfEnds } from '../../formats/signature.js';
import { EDGE_BYTES, endsZip, mayHideArchive, Tail, TAIL_BYTES } from '../../formats/tail.js';
import { unopened } from '../unsupported.js';
import { inOrder, Reader, type Chunks } from '../reader.js';
import { unpack7z } from './7z.js';
import { unpackAr } from './ar.js';
import { ANOTHER_FOLLOWS, type Archive } from './archive.js';
import { unpackBrotli } from './brotli.js';
import type { Budget } from './budget.js';
import { decompress } from './compressed.js';
import { unpackCpio } from './cpio.js';
import { unpackGzip } from './gzip.js';
import { unpackLz4 } from './lz4.js';
import type { Output } from './output.js';
import { unpackRpm } from './rpm.js';
import { NoShell, Shell, WholeShell } from './shell.js';
import { unpackTar } from './tar.js';
import { unpackZip } from './zip.js';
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
  'git blob': async (archive) => {
    await archive.reader.read((await archive.reader.peek(HEAD_BYTES)).indexOf(0) + 1);
    await archive.member(new Reader(archive.reader.stream()));
  },
  pdf: (archive) => unpackWhole(archive, 'pdf'),
  parquet: (archive) => unpackWhole(archive, 'parquet'),
  rtf: (archive) => unpackWhole(archive, 'rtf'),
  'flat OpenDocument': (archive) => unpackWhole(archive, 'opendocument'),
  'flat Word': (archive) => unpackWhole(archive, 'ooxml'),
  mail: unpackMail,
  mbox: unpackMbox,
  office: (archive) => withOfficeText(archive, unpackZip),
  brotli: unpackBrotli,
  // It is found as one is that follows another. If there is none, the file was only guessed to have one.
  'archive after other bytes': ({ shell, reader }) => shell.copy(reader.upTo(archiveInPart, MARK_BYTES)),
};
/** A longer path is cut in the member's name. The shell has all of it. */
const MAX_PATH_LENGTH = 4 * KiB;
/** How far an archive is sought after the end of another, or after the start of a script. */
const MAX_GAP_BYTES = MiB;
/** How much of a member is held in memory, from an archive in it on. */
const MAX_EMBEDDED_BYTES = 64 * MiB;
const EMBEDDED = 'archive after other bytes';

export interface Extraction {
  readonly task: UnpackTask;
  readonly output: Output;
  readonly budget: Budget;
  /** The bytes ended early for a reason that has its own skip. */
  isCutOff(): boolean;
  /** Whether all of the top-level input is there, so that no read waits for its sender. */
  hasArrived(): boolean;
  isExcluded(name: string): Promise<boolean>;
  /** Lets the thread's other tasks run, if it is their turn. Throws once this one is cancelled. */
  giveWay(): Promise<void>;
}

/** A decompressed stream keeps its name, whose suffix then tells nothing, so it has no `path`. */
async function extract(extraction: Extraction, name: string, reader: Reader, depth: number, path = ''): Promise<void> {
  const { task, output } = extraction;
  const first = (await reader.peek(HEAD_BYTES)).subarray(0, EDGE_BYTES);
  const head = Buffer.from(first.subarray(0, HEAD_BYTES));
  const mayHide = mayHideArchive(first);
  let signature = signatureOfEnds(first, undefined, path);
  if (signature === 'plain' && mayHide) signature = await hiddenSignature(reader);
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
  if (isArchive(signature)) return output.emit(begins, reader.take(reader.available), reader.stream());
  const tail = new Tail();
  const chunks = mayHide ? keepingTail(reader, tail) : reader.stream();
  const emit = (watched: Chunks<void>): Promise<void> => output.emit(begins, undefined, watched);
  if (await withEmbedded(extraction, name, depth, new ArchiveWatch(), chunks, emit)) return;
  if (mayHide && signatureOf(head, tail.bytes) === EMBEDDED) output.skip(unopened(name, EMBEDDED));
}

/** A member's end comes too late to tell of an archive in it, unless the member is small. A script is searched from its start. */
async function hiddenSignature(reader: Reader): Promise<Signature> {
  const length = isScript(await reader.peek()) ? MAX_GAP_BYTES : TAIL_BYTES;
  const bytes = await reader.peek(length + 1);
  return signatureOfEnds(bytes.subarray(0, length), bytes.length <= length ? bytes : undefined, '');
}

/** Lets `scan` have the chunks as they are, and then unpacks any archives among them. Returns whether there was one. */
async function withEmbedded(
  extraction: Extraction,
  name: string,
  depth: number,
  watch: ArchiveWatch,
  chunks: Chunks<void>,
  scan: (chunks: Chunks<void>) => Promise<void>,
): Promise<boolean> {
  const { task, output } = extraction;
  const kept: Buffer[] = [];
  let length = 0;
  const keep = (bytes: Buffer | undefined): void => {
    if (bytes && (length += bytes.length) <= MAX_EMBEDDED_BYTES) kept.push(bytes);
  };
  async function* watched(): Chunks<void> {
    for await (const bytes of chunks) {
      keep(watch.add(bytes));
      yield bytes;
    }
    keep(watch.add());
  }
  await scan(watched());
  if (!watch.isFound) return false;
  const isOpened = depth < task.limits.maxArchiveDepth && task.formats.includes(EMBEDDED);
  if (isOpened) await unpack(extraction, name, EMBEDDED, new Reader(inOrder(kept)), depth, true);
  if (!isOpened || length > MAX_EMBEDDED_BYTES) output.skip(unopened(name, EMBEDDED));
  return true;
}

async function* keepingTail(reader: Reader, tail: Tail): Chunks<void> {
  for await (const bytes of reader.stream()) {
    tail.add(Buffer.from(bytes.subarray(-TAIL_BYTES)));
    yield bytes;
  }
}

/** With `isScanned`, its bytes have been scanned as they are, so it has no views. */
export async function unpack(
  extraction: Extraction,
  name: string,
  format: ArchiveFormat,
  source: Reader,
  depth: number,
  isScanned = false,
): Promise<void> {
  const { task, output, budget } = extraction;
  const packed = depth >= task.packedFromDepth && !isScanned ? output.beginView() : undefined;
  const reader = new Reader(
    passOn(extraction, source, async (bytes) => {
      await packed?.write(bytes);
      await whole?.see(bytes);
    }),
  );
  const shellView = output.beginView();
  let whole: WholeShell | undefined = format === EMBEDDED && !isScanned ? new WholeShell(reader, shellView) : undefined;
  const shell = whole ?? new (isScanned ? NoShell : Shell)(reader, shellView);
  let hasEmbedded = false as boolean;
  const nameOf = (path: string | undefined): string =>
    path === undefined ? name : `${name}!${path.replace(/^(\.\/+)+/, '').slice(0, MAX_PATH_LENGTH)}`;
  const archive: Archive = {
    reader,
    shell,
    budget,
    limits: task.limits,
    hasArrived: () => extraction.hasArrived(),
    giveWay: () => extraction.giveWay(),
    text: (content, path, hasCells) =>
      output.emit(
        { type: 'member', name: nameOf(path), signature: hasCells ? 'document' : 'plain' },
        undefined,
        content.stream(),
      ),
    member: async (content, path) => {
      const memberName = nameOf(path);
      // Each member repeats the names of all the archives around it.
      if (depth > 0 && path !== undefined) await budget.spend(name.length - task.name.length);
      await extract(extraction, memberName, content, depth + 1, path);
    },
    searched: async (offset, bytes, rest) => {
      const chunks = inOrder([bytes], rest);
      const isFound = await withEmbedded(
        extraction,
        name,
        depth + 1,
        new ArchiveWatch(ALL_MARKS),
        chunks,
        async (all) => {
          for await (const chunk of all) await shell.extend((offset += chunk.length) - chunk.length, chunk);
        },
      );
      hasEmbedded ||= isFound;
    },
    skip: (code, message, path) => {
      if (code !== 'damaged' || !extraction.isCutOff()) output.skip({ input: nameOf(path), code, message });
    },
    nextArchive: () =>
      task.formats.includes(EMBEDDED)
        ? nextArchive(archive, task.formats, format === EMBEDDED)
        : Promise.resolve(undefined),
  };
  for (let next: ArchiveFormat | undefined = format, start = -1; next; next = await archive.nextArchive()) {
    // A parser that took nothing has said why.
    if (reader.position === start) break;
    if (next !== EMBEDDED) start = reader.position;
    await PARSERS[next === 'zip' && task.formats.includes('office') ? 'office' : next](archive);
  }

  const skipFollower = (): void => {
    if (!extraction.isCutOff()) output.skip({ input: name, code: 'unsupported', message: ANOTHER_FOLLOWS });
  };
  if (isScanned) {
    if ((await reader.peek()).length > 0) skipFollower();
    return;
  }
  await whole?.blankTo(reader.position);
  whole = undefined;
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
    if (!hasEmbedded && endsZip(tail.bytes)) skipFollower();
  }
  if (packed) await output.emit({ type: 'packed', name, view: packed.id }, packed.rest);
}

async function nextArchive(
  { reader, shell, budget }: Archive,
  formats: readonly ArchiveFormat[],
  isAnyGap: boolean,
): Promise<ArchiveFormat | undefined> {
  if (budget.isSpent || !(isAnyGap || shell.isOpenAt(reader.position) || (await reader.skipZeros()))) return undefined;
  // Within a program, chance makes the shorter marks.
  if (isAnyGap) await shell.copy(reader.upTo(archiveInPart, MARK_BYTES));
  else if (!isArchive(signatureOf(await reader.peek(HEAD_BYTES)))) {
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
  const watch = new ArchiveWatch(ALL_MARKS);
  for await (const bytes of chunks) {
    if (!watch.isFound) watch.add(bytes);
    yield bytes;
  }
  watch.add();
  if (watch.isFound) onArchive();
}

async function* passOn(extraction: Extraction, source: Reader, copy: (bytes: Buffer) => Promise<void>): Chunks<void> {
  for await (const bytes of source.stream()) {
    await extraction.giveWay();
    await extraction.output.flushIfFull();
    await copy(bytes);
    yield bytes;
  }
}
