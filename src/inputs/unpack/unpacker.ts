/**
 * Turns inputs as they come into inputs to scan: marks their encodings, and replaces archives by their members and
 * views. While one archive is handed over, later ones are already being unpacked into the spool.
 */
import { unlessAborted } from '../../base/abort.js';
import { asError, ServiceError } from '../../base/errors.js';
import { fileCountOf, FILES_PER_INPUT } from '../../protocol/file-list.js';
import { FORMATS, isOneOf, type Signature } from '../../protocol/signatures.js';
import { UnreadableError } from '../../protocol/source.js';
import { signatureOf } from '../formats/signature.js';
import { skipFor, unopened, withEncoding } from '../formats/unsupported.js';
import { skipItem, type Input, type Inputs, type ScanItem, type SkipItem, type UnpackOptions } from '../input.js';
import { untilPast } from '../spool/chunks.js';
import { MAX_THREADS } from '../thread-pool.js';
import { Upload, type UploadContext } from '../uploads/upload.js';
import { sniff } from './sniff.js';
import { SpoolBlocks } from './spool-blocks.js';
import { Unpacking } from './unpacking.js';

/** How far the listing runs ahead of an archive, in search of more. */
const MAX_INPUTS_AHEAD = 4096;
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
    const running = [...this.blocks.borrowers];
    for (const unpacking of running) unpacking.close(new ServiceError('unavailable', 'The service is stopping.'));
    await Promise.all(running.map(({ settled }) => settled));
  }
}

/** An input that waits its turn. A function gives its items only then, or throws the error that ended the inputs. */
type Queued = ScanItem | Unpacking | (() => Iterable<ScanItem> | Promise<Iterable<ScanItem>>);

class Pipeline {
  private readonly queue: Queued[] = [];
  private readonly archives = new Set<Unpacking>();
  /** How many files the queue's lists hold. */
  private fileCount = 0;
  private lookingAhead: Promise<void> | undefined;
  /** The last input takes spool space until it is scanned, so no more are fetched ahead of it. */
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
        const queued = queue.shift();
        if (!queued && !this.lookingAhead) {
          // Most inputs are known to be plain, and pass without the cost of a queue.
          const next = await this.source.next();
          if (!next.done && isPlain(next.value, options)) {
            yield next.value;
          } else {
            await this.fetch(next);
            options.signal.throwIfAborted();
          }
        } else if (!queued) {
          await this.lookingAhead;
          options.signal.throwIfAborted();
        } else if (typeof queued === 'function') {
          for (const item of await queued()) yield item;
        } else if (queued.type === 'unpacking') {
          options.signal.addEventListener('abort', onAbort);
          this.lookAhead();
          for (let input = await queued.next(); input; input = await queued.next()) yield input;
          yield* queued.ending();
          this.archives.delete(queued);
        } else {
          if (queued.type === 'files') this.fileCount -= fileCountOf(queued.list);
          yield queued;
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
    const inputs = this.queue.length + this.fileCount / FILES_PER_INPUT;
    if (inputs >= MAX_INPUTS_AHEAD || this.archives.size >= MAX_ARCHIVES_AHEAD) return;
    if ([...this.archives].filter(({ isRunning }) => isRunning).length > MAX_THREADS) return;
    this.lookingAhead = this.fetch().then(() => {
      this.lookingAhead = undefined;
      this.lookAhead();
    });
  }

  /** Queues the next input, or the unpacking of it. A failure takes its place in the queue too. */
  private async fetch(fetched?: IteratorResult<ScanItem>): Promise<void> {
    const { options } = this;
    let input: Input | undefined;
    try {
      const next = fetched ?? (await this.source.next());
      if (next.done) {
        this.hasAll = true;
      } else if (next.value.type === 'skip') {
        if (!options.isExcluded?.(next.value.skip.input)) this.queue.push(next.value);
      } else if (next.value.type === 'link') {
        this.queue.push(next.value);
      } else if (next.value.type === 'files') {
        this.queue.push(next.value);
        this.fileCount += fileCountOf(next.value.list);
        this.isLastHeld = false;
      } else if (options.isExcluded?.((input = next.value).name)) {
        await this.discard(input);
      } else {
        input = next.value;
        const { signature, isGuess } = input.signature
          ? { signature: input.signature, isGuess: false }
          : await sniff(input, this.blocks.context.spool, options.signal);
        if (this.isClosed) input.content.close();
        else this.enqueue(input, signature, isGuess);
      }
    } catch (error) {
      input?.content.close();
      if (input && error instanceof UnreadableError)
        return void this.queue.push(skipItem(input.name, 'unreadable', error.message));
      this.queue.push(() => Promise.reject(asError(error)));
      this.isLastHeld = true;
    }
  }

  private enqueue(input: Input, signature: Signature, isGuess: boolean): void {
    const { queue, options } = this;
    const { name, content } = input;
    this.isLastHeld = content.isHeld;
    const isPacked = isOneOf(FORMATS, signature) && options.decode.includes('archive');
    if (isPacked && (input.formats?.includes(signature) ?? true)) {
      const members = input.formats ? undefined : input.replay?.(input, options);
      if (members) return void queue.push(() => members);
      const unpacking = new Unpacking(input, signature, options, this.blocks);
      this.archives.add(unpacking);
      queue.push(unpacking);
      void unpacking.settled.then(() => this.lookAhead());
      return;
    }
    queue.push(withEncoding(input, signature, options));
    const skip = isPacked ? unopened(name, signature) : skipFor(name, signature, options);
    if (skip) queue.push({ type: 'skip', skip });
    else if ((isGuess || signature === 'plain') && content instanceof Upload)
      queue.push(() => this.checkGuess(name, content, signature));
  }

  /** An upload is taken for what its first bytes suggest, and only its end can confirm that. */
  private async checkGuess(name: string, upload: Upload, signature: Signature): Promise<SkipItem[]> {
    await unlessAborted(upload.settled, this.options.signal);
    const found = signatureOf(upload.head, upload.tail, name);
    if (found === signature || !this.options.decode.includes('archive')) return [];
    if (signatureOf(upload.head) === signature) return [{ type: 'skip', skip: unopened(name, found) }];
    const message = `It paused in its first bytes and was scanned as text, but is in the ${found} format: send it again.`;
    return [skipItem(name, 'unsupported', message)];
  }

  /** A stream is read to its end all the same, since the next input comes after it. */
  private async discard({ content }: Input): Promise<void> {
    while (!content.ended) {
      content.release(content.length);
      await unlessAborted(untilPast(content, content.length), this.options.signal);
    }
    content.close();
  }

  private close(reason: Error): void {
    if (this.isClosed) return;
    const wasDone = this.hasAll;
    this.isClosed = this.hasAll = true;
    for (const unpacking of this.archives) unpacking.close(reason);
    for (const queued of this.queue.splice(0))
      if (typeof queued !== 'function' && queued.type === 'input') queued.content.close();
    if (!wasDone) this.source.return?.().catch(() => undefined);
  }
}

/** Workers apply the exclusions to lists of files themselves. */
function isPlain(item: ScanItem, { isExcluded }: UnpackOptions): boolean {
  return item.type === 'files' || (item.type === 'input' && item.signature === 'plain' && !isExcluded?.(item.name));
}
