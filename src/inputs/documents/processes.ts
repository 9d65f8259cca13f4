/**
 * An input thread's reading processes. The libraries run there, since only a process can be held to a limit on all its
 * memory and be ended at any point. One that is idle ends after a while.
 */
import { fork } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import pLimit from 'p-limit';
import { describeLimit, MiB, type Limits } from '../../base/limits.js';
import type { Archive } from '../archives/archive.js';
import { withMemory, type DocumentMemory } from './memory.js';
import type { ReaderName, ReadRequest, ReadResult, Sources } from './reading.js';

const IDLE_MS = 10_000;
const CANCEL_CHECK_MS = 100;
/** A process may take this much, and some times the document's size, but no more times than this the limit for one. */
const [BASE_MEMORY, SIZE_RATIO, LIMIT_RATIO] = [640 * MiB, 100, 12];
/** With more than this, a process is not used again: its garbage would count against the next document. */
const REUSABLE_MEMORY = 256 * MiB;

/** Two, so that one slow document does not hold up the thread's others. */
const inTurn = pLimit(2);
const idle = new Set<ReadingProcess>();

class ReadingProcess {
  private readonly child = fork(new URL('./process-main.js', import.meta.url), {
    execArgv: ['--disallow-code-generation-from-strings'],
    serialization: 'advanced',
    // Libraries print warnings that quote the document.
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  private timer: NodeJS.Timeout | undefined;
  private settle: (result: ReadResult) => void = () => undefined;

  constructor() {
    this.child.on('message', (result: ReadResult) => this.settle(result));
    this.child.on('error', () => this.end(failure('unreadable', 'No process could be started to read it')));
    this.child.on('exit', () => this.end(failure('limit', 'Reading it took too much memory')));
  }

  async read(request: ReadRequest, limits: Limits, signal: AbortSignal): Promise<ReadResult> {
    idle.delete(this);
    const onAbort = (): void => this.end();
    signal.addEventListener('abort', onAbort);
    this.endAfter(
      limits.documentTimeout,
      failure('limit', `Reading it passed ${describeLimit(limits, 'documentTimeout')}`),
    );
    const result = await new Promise<ReadResult>((resolve) => {
      this.settle = resolve;
      if (this.child.connected) this.child.send(request, () => undefined);
    });
    signal.removeEventListener('abort', onAbort);
    if (this.timer && result.memory! <= REUSABLE_MEMORY) {
      idle.add(this);
      this.endAfter(IDLE_MS);
    } else this.end();
    return result;
  }

  private endAfter(ms: number, result?: ReadResult): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.end(result), ms);
  }

  private end(result = failure('unreadable', 'Reading it was stopped')): void {
    idle.delete(this);
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.child.pid !== undefined) this.child.kill('SIGKILL');
    this.settle(result);
  }
}

function failure(code: 'limit' | 'unreadable', cause: string): ReadResult {
  const message = `${cause}, so only its raw bytes were scanned.`;
  return { parts: [{ type: 'skip', path: undefined, code, message }], taken: new Map() };
}

/** The answer comes whole, so that no process waits for a slow client or for a document within this one. */
export async function readInProcess(archive: Archive, reader: ReaderName, sources: Sources): Promise<ReadResult> {
  const { limits } = archive;
  const size = [...sources.values()].reduce((sum, { length }) => sum + length, 0);
  const wanted = BASE_MEMORY + Math.min(SIZE_RATIO * size, LIMIT_RATIO * limits.maxDocument);
  const maxMemory = Math.min(wanted, limits.maxDocumentMemory);
  const request = { reader, sources, maxTextBytes: 2 * limits.maxDocument, maxMemory };
  const ended = new AbortController();
  const { signal } = ended;
  const reading = inTurn(() =>
    withMemory(workerData as DocumentMemory, maxMemory, limits.maxDocumentMemory, () => {
      signal.throwIfAborted();
      const [ready = new ReadingProcess()] = idle;
      return ready.read(request, limits, signal);
    }),
  );
  const cancelled = async (): Promise<never> => {
    for (;;) await sleep(CANCEL_CHECK_MS, undefined, { signal }).then(() => archive.giveWay());
  };
  return Promise.race([reading, cancelled()]).finally(() => ended.abort());
}
