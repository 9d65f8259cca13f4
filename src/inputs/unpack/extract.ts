/** In the thread: turns one input into its members and views, through any nesting. */
import { describeLimit, KiB } from '../../base/limits.js';
import { FORMATS, isArchive, isOneOf, type ArchiveFormat } from '../../protocol/signatures.js';
import { ANOTHER_FOLLOWS, type Archive } from '../archives/archive.js';
import type { Budget } from '../archives/budget.js';
import { unpackGzip } from '../archives/gzip.js';
import { Reader, type Chunks } from '../archives/reader.js';
import { Shell } from '../archives/shell.js';
import { unpackTar } from '../archives/tar.js';
import { endsZip, mayHideZip, Tail, TAIL_BYTES } from '../archives/zip-tail.js';
import { unpackZip } from '../archives/zip.js';
import { HEAD_BYTES, signatureOf } from '../signature.js';
import type { UnpackTask } from './messages.js';
import { skipFor } from './options.js';
import type { Aside, Output } from './output.js';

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

async function extract(job: Extraction, name: string, reader: Reader, depth: number): Promise<void> {
  const { task, output } = job;
  const head = await reader.peek(HEAD_BYTES);
  const signature = signatureOf(head);
  const tail = signature === 'plain' && mayHideZip(head.subarray(0, HEAD_BYTES)) ? new Tail() : undefined;
  if (isOneOf(FORMATS, signature)) {
    if (name !== task.name && (await job.isExcluded(name))) {
      while ((await reader.peek()).length > 0) {
        reader.take(reader.available);
        await job.giveWay();
      }
      return;
    }
    if (depth < task.limits.maxArchiveDepth) return unpack(job, name, signature, reader, depth);
    const message = `It is an archive beyond ${describeLimit(task.limits, 'maxArchiveDepth')}.`;
    output.skip({ input: name, code: 'limit', message });
  }
  const opening = { kind: 'member', name, signature } as const;
  if (!tail) return output.emit(opening, reader.take(reader.available), reader.stream());
  await output.emit(opening, undefined, keepingTail(reader, tail));
  if (endsZip(tail.bytes)) output.skip(skipFor(name, 'zip after other bytes', { decode: ['archive'] })!);
}

async function* keepingTail(reader: Reader, tail: Tail): Chunks<void> {
  for await (const bytes of reader.stream()) {
    tail.add(Buffer.from(bytes.subarray(-TAIL_BYTES)));
    yield bytes;
  }
}

export async function unpack(
  job: Extraction,
  name: string,
  format: ArchiveFormat,
  source: Reader,
  depth: number,
): Promise<void> {
  const { task, output, budget } = job;
  const packed = depth >= task.packedFromDepth ? output.setAside() : undefined;
  const reader = new Reader(passOn(job, source, packed));
  const aside = output.setAside();
  const shell = new Shell(aside);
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
      await extract(job, memberName, content, depth + 1);
    },
    skip: (code, message, path) => {
      if (code !== 'damaged' || !job.isCutOff()) output.skip({ input: nameOf(path), code, message });
    },
  });

  const skipFollower = (): void => {
    if (!job.isCutOff()) output.skip({ input: name, code: 'unsupported', message: ANOTHER_FOLLOWS });
  };
  // Trailing bytes can be any number, so they stream after what was set aside.
  if (shell.isOpenAt(reader.position) || (await reader.skipZeros())) await shell.continueAt(reader.position);
  if (isArchive(signatureOf(await reader.peek(HEAD_BYTES)))) skipFollower();
  if (shell.segments.length > 0) {
    const tail = new Tail();
    tail.add(aside.rest);
    const segments = Float64Array.from(shell.segments);
    await output.emit({ kind: 'shell', name, aside: aside.id, segments }, aside.rest, keepingTail(reader, tail));
    if (endsZip(tail.bytes)) skipFollower();
  }
  if (packed) await output.emit({ kind: 'packed', name, aside: packed.id }, packed.rest);
}

async function* passOn(job: Extraction, source: Reader, copy: Aside | undefined): Chunks<void> {
  for await (const bytes of source.stream()) {
    await job.giveWay();
    await job.output.flushIfFull();
    await copy?.write(bytes);
    yield bytes;
  }
}
