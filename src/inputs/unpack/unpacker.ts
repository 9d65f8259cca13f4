/**
 * Turns inputs as they come into inputs to scan: marks their encodings, and replaces archives by their members and
 * views. While one archive is handed over, later ones are already being unpacked into the spool.
 */
import { unlessAborted } from '../../base/abort.js';
import { asError, ServiceError } from '../../base/errors.js';
import { fileCountOf, FILES_PER_INPUT, nameAt, splitList } from '../../protocol/file-list.js';
import { FORMATS, isOneOf, type Signature } from '../../protocol/signatures.js';
import { signatureOf } from '../formats/signature.js';
import { skipFor, withEncoding } from '../formats/unsupported.js';
import {
  skipItem,
  type Files,
  type Input,
  type Inputs,
  type ScanItem,
  type SkipItem,
  type UnpackOptions,
} from '../input.js';
import { MAX_THREADS } from '../thread-pool.js';
import { Upload, type UploadContext } from '../uploads/upload.js';
import { sniff } from './sniff.js';
import { SpoolBlocks } from './spool-blocks.js';
import { Unpacking } from './unpacking.js';

/** How far the listing runs ahead of an archive, in search of more. */
const MAX_ENTRIES_AHEAD = 4096;
const MAX_ARCHIVES_AHEAD = 4 * MAX_THREADS;

const NO_LONGER_READ = new ServiceError('cancelled', 'The inputs were no longer read.');

export class Unpacker {
  private readonly blocks: SpoolBlocks;

  constructor(context: UploadContext) {
    this.blocks = new SpoolBlocks(context);
  }

  /** The caller closes the content of each input that it takes, and must read one that is still growing to get the next. */
  unpack(inputs: Inputs, options: UnpackOptions): Inputs {
    const isNeeded = options.decode.includes('bom') || options.decode.includes('archive') || options.isExcluded;
    return isNeeded ? new Pipeline(inputs[Symbol.asyncIterator](), options, this.blocks).run() : inputs;
  }

  /** Resolves when no thread will touch the spool again. */
  async close(): Promise<void> {
    const running = [...this.blocks.borrowers].filter((borrower) => borrower instanceof Unpacking);
    for (const unpacking of running) unpacking.close(new ServiceError('unavailable', 'The service is stopping.'));
    await Promise.all(running.map(({ settled }) => settled));
  }
}

/** An upload that was taken for what its first bytes suggested. */
class Guess {
  constructor(
    readonly name: string,
    readonly upload: Upload,
    readonly signature: Signature,
  ) {}
}

/** What an archive that is kept unpacked comes to. */
class Replay {
  constructor(readonly entries: Iterable<ScanItem>) {}
}

class Pipeline {
  private readonly queue: (ScanItem | Unpacking | Replay | Guess | Error)[] = [];
  private readonly archives = new Set<Unpacking>();
  /** How many files the queue's runs hold. */
  private packedCount = 0;
  private lookingAhead: Promise<void> | undefined;
  /** The last input takes room until it is scanned, so no more are fetched ahead of it. */
  private isLastHeld = false;
  private hasAll = false;
  private isClosed = false;

  constructor(
    private readonly source: AsyncIterator<ScanItem>,
    private readonly options: UnpackOptions,
    private readonly blocks: SpoolBlocks,
  ) {}

  async *run(): Inputs {
    const { queue, options } = this;
    const onAbort = (): void => this.close(asError(options.signal.reason));
    try {
      while (queue.length > 0 || !this.hasAll) {
        const entry = queue.shift();
        if (!entry && !this.lookingAhead) {
          // Most inputs are known to be plain, and pass without the cost of a queue.
          const next = await this.source.next();
          if (!next.done && isPlain(next.value, options)) {
            yield next.value;
          } else {
            await this.fetch(next);
            options.signal.throwIfAborted();
          }
        } else if (!entry) {
          await this.lookingAhead;
          options.signal.throwIfAborted();
        } else if (entry instanceof Unpacking) {
          options.signal.addEventListener('abort', onAbort);
          this.lookAhead();
          for (let input = await entry.next(); input; input = await entry.next()) yield input;
          yield* entry.ending();
          this.archives.delete(entry);
        } else if (entry instanceof Replay) {
          for (const replayed of entry.entries) yield replayed;
        } else if (entry instanceof Guess) {
          yield* await this.check(entry);
        } else if (entry instanceof Error) {
          throw entry;
        } else {
          if (entry.type === 'files') this.packedCount -= fileCountOf(entry.list);
          yield entry;
        }
      }
      if (this.isClosed) options.signal.throwIfAborted();
    } finally {
      options.signal.removeEventListener('abort', onAbort);
      this.close(NO_LONGER_READ);
    }
  }

  private lookAhead(): void {
    if (this.lookingAhead || this.hasAll || this.isLastHeld || this.archives.size === 0) return;
    const entries = this.queue.length + this.packedCount / FILES_PER_INPUT;
    if (entries >= MAX_ENTRIES_AHEAD || this.archives.size >= MAX_ARCHIVES_AHEAD) return;
    if ([...this.archives].filter(({ isRunning }) => isRunning).length > MAX_THREADS) return;
    this.lookingAhead = this.fetch().then(() => {
      this.lookingAhead = undefined;
      this.lookAhead();
    });
  }

  /** Queues what the next input comes to. A failure takes its place in the queue too. */
  private async fetch(fetched?: IteratorResult<ScanItem>): Promise<void> {
    const { options } = this;
    let input: Input | undefined;
    try {
      const next = fetched ?? (await this.source.next());
      if (next.done) {
        this.hasAll = true;
      } else if (next.value.type === 'skip') {
        if (!options.isExcluded?.(next.value.skip.input)) this.queue.push(next.value);
      } else if (next.value.type === 'files') {
        this.enqueueRun(next.value);
      } else if (options.isExcluded?.((input = next.value).name)) {
        await this.discard(input);
      } else {
        input = next.value;
        const sniffed = input.signature
          ? undefined
          : await sniff(input.content, this.blocks.context.spool, options.signal);
        if (this.isClosed) input.content.close();
        else this.enqueue(input, input.signature ?? sniffed!.signature, sniffed?.isGuess ?? false);
      }
    } catch (error) {
      input?.content.close();
      this.queue.push(asError(error));
      this.isLastHeld = true;
    }
  }

  private enqueueRun(files: Files): void {
    const { list, part } = files;
    this.isLastHeld = false;
    for (const kept of splitList(list, (i) => this.options.isExcluded?.(nameAt(list, i)) ?? false)) {
      if (typeof kept === 'number') continue;
      this.queue.push(kept === list ? files : { type: 'files', list: kept, part });
      this.packedCount += fileCountOf(kept);
    }
  }

  private enqueue(input: Input, signature: Signature, isGuess: boolean): void {
    const { queue, options } = this;
    const { name, content } = input;
    this.isLastHeld = content.isHeld;
    if (isOneOf(FORMATS, signature) && options.decode.includes('archive')) {
      const entries = input.replay?.(input, options);
      if (entries) return void queue.push(new Replay(entries));
      const unpacking = new Unpacking(input, signature, options, this.blocks);
      this.archives.add(unpacking);
      queue.push(unpacking);
      void unpacking.settled.then(() => this.lookAhead());
      return;
    }
    queue.push(withEncoding(input, signature, options));
    const skip = skipFor(name, signature, options);
    if (skip) queue.push({ type: 'skip', skip });
    else if ((isGuess || signature === 'plain') && content instanceof Upload)
      queue.push(new Guess(name, content, signature));
  }

  private async check({ name, upload, signature }: Guess): Promise<SkipItem[]> {
    await unlessAborted(upload.settled, this.options.signal);
    const found = signatureOf(upload.head, upload.tail.bytes);
    if (found === signature || !this.options.decode.includes('archive')) return [];
    if (found === 'zip after other bytes') return [{ type: 'skip', skip: skipFor(name, found, this.options)! }];
    const message = `It paused in its first bytes and was scanned as text, but is in the ${found} format: send it again.`;
    return [skipItem(name, 'unsupported', message)];
  }

  /** A stream is read to its end all the same, since the next input comes after it. */
  private async discard({ content }: Input): Promise<void> {
    while (!content.ended) {
      if (content.error) throw content.error;
      content.release(content.length);
      await unlessAborted(new Promise<void>((resolve) => (content.onChange = resolve)), this.options.signal);
    }
    content.close();
  }

  private close(reason: Error): void {
    if (this.isClosed) return;
    const wasDone = this.hasAll;
    this.isClosed = this.hasAll = true;
    for (const unpacking of this.archives) unpacking.close(reason);
    for (const entry of this.queue.splice(0)) if ('content' in entry) entry.content.close();
    if (!wasDone) this.source.return?.().catch(() => undefined);
  }
}

function isPlain(input: ScanItem, { isExcluded }: UnpackOptions): boolean {
  if (input.type === 'files') return !isExcluded;
  return input.type === 'input' && input.signature === 'plain' && !isExcluded?.(input.name);
}
