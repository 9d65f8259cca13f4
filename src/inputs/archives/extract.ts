/** Turns one input into its members and views (an archive's own bytes: see `Input.view`), through any nesting. */
import { describeLimit, KiB } from '../../base/limits.js';
import { FORMATS, isArchive, isOneOf, type ArchiveFormat } from '../../protocol/signatures.js';
import type { UnpackTask } from '../../protocol/unpacking.js';
import { HEAD_BYTES, signatureOf } from '../formats/signature.js';
import { skipFor } from '../formats/unsupported.js';
import { endsZip, mayHideZip, Tail, TAIL_BYTES } from '../formats/zip-tail.js';
import { Reader, type Chunks } from '../reader.js';
import { ANOTHER_FOLLOWS, type Archive } from './archive.js';
import type { Budget } from './budget.js';
import { unpackGzip } from './gzip.js';
import type { Output, ViewWriter } from './output.js';
import { Shell } from './shell.js';
import { unpackTar } from './tar.js';
import { unpackZip } from './zip.js';

/** A new format needs a parser here, its name in `FORMATS`, and its first bytes in `formats/signature.ts`. */
const PARSERS: Record<ArchiveFormat, (archive: Archive) => Promise<void>> = {
  gzip: unpackGzip,
  tar: unpackTar,
  zip: unpackZip,
};
/** A longer path is cut in the member's name. The shell has all of it. */
const MAX_PATH_LENGTH = 4 * KiB;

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
  const head = await reader.peek(HEAD_BYTES);
  const signature = signatureOf(head);
  const tail = signature === 'plain' && mayHideZip(head.subarray(0, HEAD_BYTES)) ? new Tail() : undefined;
  if (isOneOf(FORMATS, signature)) {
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
  if (endsZip(tail.bytes)) output.skip(skipFor(name, 'zip after other bytes', { decode: ['archive'] })!);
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
  await PARSERS[format]({
    reader,
    shell,
    budget,
    member: async (content, path) => {
      const memberName = nameOf(path);
      // Each member repeats the names of all the archives around it.
      if (depth > 0 && path !== undefined) await budget.spend(name.length - task.name.length);
      await extract(extraction, memberName, content, depth + 1);
    },
    skip: (code, message, path) => {
      if (code !== 'damaged' || !extraction.isCutOff()) output.skip({ input: nameOf(path), code, message });
    },
  });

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
    await output.emit({ type: 'shell', name, view: shellView.id, segments }, shellView.rest, keepingTail(reader, tail));
    if (endsZip(tail.bytes)) skipFollower();
  }
  if (packed) await output.emit({ type: 'packed', name, view: packed.id }, packed.rest);
}

async function* passOn(extraction: Extraction, source: Reader, copy: ViewWriter | undefined): Chunks<void> {
  for await (const bytes of source.stream()) {
    await extraction.giveWay();
    await extraction.output.flushIfFull();
    await copy?.write(bytes);
    yield bytes;
  }
}
