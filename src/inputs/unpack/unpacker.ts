/**
 * Turns inputs as they come into inputs to scan: marks their encodings, and replaces archives by their members and
 * views. While one archive is handed over, later ones are already being unpacked into the spool.
 */
import { unlessAborted } from '../../base/abort.js';
import { Condition } from '../../base/condition.js';
import { asError, ServiceError } from '../../base/errors.js';
import { FORMATS, isOneOf, isReadable, type ArchiveFormat, type Signature } from '../../protocol/signatures.js';
import { UnreadableError } from '../../protocol/source.js';
import { signatureOf } from '../../formats/signature.js';
import { skipFor, unopened, withEncoding } from '../unsupported.js';
import {
  skipItem,
  type Content,
  type Input,
  type Inputs,
  type Members,
  type ScanItem,
  type SkipItem,
  type UnpackOptions,
} from '../input.js';
import { untilPast } from '../spool/chunks.js';
import { MAX_THREADS, type DocumentSeries } from '../thread-pool.js';
import { Upload, type UploadContext } from '../uploads/upload.js';
import { sniff } from './sniff.js';
import { SpoolBlocks } from './spool-blocks.js';
import { Unpacking } from './unpacking.js';

const MAX_ARCHIVES_AHEAD = 4 * MAX_THREADS;

const NO_LONGER_READ = new ServiceError('cancelled', 'The inputs were no longer read.');

export class Unpacker {
  private readonly blocks: SpoolBlocks;

  constructor(context: UploadContext) {
    this.blocks = new SpoolBlocks(context);
  }

  /**
   * The caller closes the content of each input that it takes, and must read one that is still growing to get the next.
   * An archive that `mayWait` comes as `Members`, which must be read in their order, or else the signal aborted.
   */
  unpack(
    inputs: Inputs,
    options: UnpackOptions,
    mayWait: (archive: Input) => boolean = () => false,
  ): AsyncIterable<ScanItem | Members> {
    const isNeeded = options.decode.includes('bom') || options.decode.includes('archive') || options.isExcluded;
    return isNeeded ? new Pipeline(options, this.blocks, mayWait).run(inputs) : inputs;
  }

  /** Resolves when no thread will touch the spool again. */
  async close(): Promise<void> {
    const running = [...this.blocks.borrowers];
    for (const unpacking of running) unpacking.close(new ServiceError('unavailable', 'The service is stopping.'));
    await Promise.all(running.map(({ settled }) => settled));
  }
}

class Pipeline {
  /** Begun, and not read to their end. */
  private readonly archives = new Set<Unpacking>();
  private readonly changed = new Condition();
  private lastBegun: Promise<unknown> = Promise.resolve();
  private readonly documents: DocumentSeries = { count: 0 };

  constructor(
    private readonly options: UnpackOptions,
    private readonly blocks: SpoolBlocks,
    private readonly mayWait: (archive: Input) => boolean,
  ) {}

  async *run(inputs: Inputs): AsyncGenerator<ScanItem | Members> {
    const { isExcluded } = this.options;
    for await (const item of inputs) {
      if (item.type !== 'input') {
        // Workers apply the exclusions to lists of files themselves.
        if (item.type !== 'skip' || !isExcluded?.(item.skip.input)) yield item;
      } else if (isExcluded?.(item.name)) {
        await this.discard(item);
      } else if (item.signature === 'plain') {
        yield item;
      } else {
        const replayed = this.replayed(item);
        // `yield*` would take several more promises for each of thousands of members.
        if (replayed) for (const member of replayed) yield member;
        else yield* this.open(item);
      }
    }
  }

  /** For an archive that is kept unpacked. */
  private replayed(input: Input): Iterable<ScanItem> | undefined {
    const { options } = this;
    return options.decode.includes('archive') && !input.formats ? input.replay?.(input, options) : undefined;
  }

  private async *open(input: Input): AsyncGenerator<ScanItem | Members> {
    const { options } = this;
    const { name, content } = input;
    let { signature } = input;
    let isGuess = false;
    try {
      if (!signature) ({ signature, isGuess } = await sniff(input, this.blocks.context.spool, options.signal));
      options.signal.throwIfAborted();
    } catch (error) {
      content.close();
      if (!(error instanceof UnreadableError)) throw error;
      yield skipItem(name, 'unreadable', error.message);
      return;
    }
    const format = isOneOf(FORMATS, signature) && options.decode.includes('archive') ? signature : undefined;
    const isWatched = isReadable(signature) && options.decode.includes('archive');
    if (content instanceof Upload && !isWatched) content.embedded.close();
    if (format && (input.formats?.includes(format) ?? true)) {
      // The next input comes only after a stream's end, so there is nothing to gain from leaving one behind.
      if (content.isHeld || !this.mayWait(input)) yield* this.membersOf(this.begin(input, format));
      else yield this.inTurn(input, format);
      return;
    }
    if (content instanceof Upload && isWatched)
      return yield* this.watch(withEncoding(input, signature, options), content, signature);
    yield withEncoding(input, signature, options);
    const skip = format ? unopened(name, format) : skipFor(name, signature, options);
    if (skip) yield { type: 'skip', skip };
    else if (isGuess && content instanceof Upload) yield* await this.checkGuess(name, content, signature);
  }

  /** An upload that is no archive, and then the members of any archives that turned up in it. */
  private async *watch(input: Input, upload: Upload, signature: Signature): AsyncGenerator<ScanItem, void> {
    const { embedded } = upload;
    const { signal } = this.options;
    const format = 'archive after other bytes';
    const close = (): void => embedded.close();
    embedded.isClaimed = true;
    signal.addEventListener('abort', close);
    try {
      yield input;
      const skips = await this.checkGuess(input.name, upload, signature);
      const { content } = embedded;
      if (!content || !(input.formats?.includes(format) ?? true)) {
        yield* embedded.isFound ? [{ type: 'skip', skip: unopened(input.name, format) } as const] : skips;
        return;
      }
      // From here on, the unpacking closes it.
      embedded.content = undefined;
      yield* this.membersOf(this.begin(input, format, content));
    } finally {
      signal.removeEventListener('abort', close);
      close();
    }
  }

  private begin(archive: Input, format: ArchiveFormat, copy?: Content): Unpacking {
    const { signal } = this.options;
    if (signal.aborted) copy?.close();
    signal.throwIfAborted();
    const unpacking = new Unpacking(archive, format, this.options, this.blocks, this.documents, copy);
    if (this.archives.size === 0) signal.addEventListener('abort', this.onAbort);
    this.archives.add(unpacking);
    void unpacking.settled.then(() => this.changed.notify());
    return unpacking;
  }

  private inTurn(archive: Input, format: ArchiveFormat): Members {
    const { archives, options } = this;
    const hasRoom = (): boolean =>
      archives.size < MAX_ARCHIVES_AHEAD && [...archives].filter(({ isRunning }) => isRunning).length <= MAX_THREADS;
    const begun = this.lastBegun
      .then(() => this.changed.until(() => options.signal.aborted || hasRoom()))
      .then(() => this.begin(archive, format));
    // A failure is thrown in its turn.
    const ifBegun = (this.lastBegun = begun.catch(() => undefined));
    const longFirst = new Promise<Input>((resolve) => {
      void ifBegun.then((unpacking) => unpacking && (unpacking.onLongFirst = resolve));
    });
    return { type: 'members', items: this.membersOf(begun), longFirst };
  }

  private async *membersOf(begun: Unpacking | Promise<Unpacking>): AsyncGenerator<Input | SkipItem> {
    const unpacking = await begun;
    try {
      for (let input = await unpacking.next(); input; input = await unpacking.next()) yield input;
      yield* unpacking.ending();
    } finally {
      unpacking.close(NO_LONGER_READ);
      this.archives.delete(unpacking);
      if (this.archives.size === 0) this.options.signal.removeEventListener('abort', this.onAbort);
      this.changed.notify();
    }
  }

  private readonly onAbort = (): void => {
    for (const unpacking of this.archives) unpacking.close(asError(this.options.signal.reason));
    this.changed.notify();
  };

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
    try {
      while (!content.ended) {
        content.release(content.length);
        await unlessAborted(untilPast(content, content.length), this.options.signal);
      }
    } finally {
      content.close();
    }
  }
}
