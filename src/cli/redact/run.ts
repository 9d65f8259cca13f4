/** `hitstream redact`, from its flags to its exit status. */
import { setMaxListeners } from 'node:events';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { unlessAborted } from '../../base/abort.js';
import { asError, explaining } from '../../base/errors.js';
import { refusalOf } from '../../inputs/rewritable.js';
import { OutputFile } from '../report/output-file.js';
import { findPlace } from '../scan/place.js';
import { chooseRules } from '../scan/rules.js';
import { LARGE_BYTES, lookAhead, MAX_LISTED_AHEAD, sizeOf } from '../scan/workload.js';
import { abortOnSignal } from '../signals.js';
import { counted, EXIT, notify } from '../terminal.js';
import { reasonOf } from '../user-files.js';
import { Copies, type Copy } from './copies.js';
import type { RedactFlags } from './flags.js';
import { localRedactor, remoteRedactor, scanFlagsOf, type Redactor } from './redactors.js';

/** Small files share batches only while several are under way. */
const FILES_AT_ONCE = 32;
/** The others are about the command, and would be the same for every file. */
const FAULTS_OF_ONE_FILE: unknown[] = ['unsupported_media_type', 'not_redactable'];

export async function runRedact(paths: readonly string[], flags: RedactFlags): Promise<number> {
  const rules = await chooseRules(scanFlagsOf(flags), findPlace([], false), undefined);
  const copies = new Copies(paths, flags);
  let redactor: Redactor | undefined;
  try {
    let [bytes, count] = [0, 0];
    const isEnough = ({ source }: Copy): boolean =>
      (bytes += sizeOf(source)) >= LARGE_BYTES || ++count >= MAX_LISTED_AHEAD;
    const [preview, arePipesSmall] = await Promise.all([lookAhead(copies.list(), isEnough), copies.arePipesSmall()]);
    redactor =
      flags.server === undefined
        ? await localRedactor(rules, flags, preview.isAll && arePipesSmall ? bytes : Infinity)
        : await remoteRedactor(rules, flags);
    return await writeAll(preview.items, copies, redactor, flags);
  } finally {
    copies.close();
    await redactor?.close();
  }
}

async function writeAll(
  all: AsyncIterable<Copy>,
  copies: Copies,
  redactor: Redactor,
  flags: RedactFlags,
): Promise<number> {
  const control = new AbortController();
  const { signal } = control;
  setMaxListeners(0, signal);
  let status: number | undefined;
  abortOnSignal(control, (signalled) => (status = signalled));
  const { timeoutMs, output } = flags;
  const timer =
    timeoutMs && setTimeout(() => control.abort(new Error(`It passed its --timeout-ms of ${timeoutMs}`)), timeoutMs);
  const queue = all[Symbol.asyncIterator]();
  let [written, failed] = [0, 0];
  async function work(): Promise<void> {
    for (let next; !signal.aborted && !(next = await queue.next()).done;) {
      try {
        await writeCopy(next.value, copies, redactor, signal);
        written++;
      } catch (error) {
        if (output === undefined || !FAULTS_OF_ONE_FILE.includes((error as { code?: string }).code)) throw error;
        notify('error', asError(error).message);
        failed++;
      }
    }
  }
  const workers = Array.from({ length: output === undefined ? 1 : FILES_AT_ONCE }, work);
  await Promise.all(workers.map((worker) => worker.catch((error: unknown) => control.abort(error))));
  clearTimeout(timer);
  if (status !== undefined) return status;
  // A reader that has left, as `head` does, needs no message.
  if ((signal.reason as NodeJS.ErrnoException | undefined)?.code === 'EPIPE') return EXIT.error;
  signal.throwIfAborted();
  if (written + failed === 0)
    notify('warning', 'Nothing was written: there is no file, or --exclude left each one out');
  if (failed > 0 && written > 0) notify('note', `${counted(written, 'other file')} could be redacted`);
  return failed > 0 ? EXIT.error : EXIT.clean;
}

async function writeCopy(copy: Copy, copies: Copies, redactor: Redactor, signal: AbortSignal): Promise<void> {
  const { source, destination, isPrivate } = copy;
  if (source.type === 'skip') throw refusalOf(source.skip);
  const ended = new AbortController();
  const stop = (): void => ended.abort(signal.reason);
  signal.addEventListener('abort', stop);
  let file: OutputFile | undefined;
  try {
    if (destination !== undefined) {
      copies.checkApart(destination);
      explaining(
        `${destination} cannot be written`,
        () => mkdirSync(dirname(destination), { recursive: true }),
        reasonOf,
      );
      file = new OutputFile(destination, isPrivate);
    }
    for await (const bytes of redactor.redact(source, ended.signal)) {
      if (file) file.write(bytes);
      else await unlessAborted(print(bytes), signal);
    }
    file?.publish();
  } finally {
    signal.removeEventListener('abort', stop);
    ended.abort();
    file?.close();
  }
}

function print(bytes: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => process.stdout.write(bytes, (error) => (error ? reject(error) : resolve())));
}
