/** Reads NDJSON and server-sent events. Events travel in the batches that they arrive in until the last step. */
import { read } from './bodies.js';
import { ConnectionError, IncompleteStreamError, ProtocolError } from './errors.js';
import type { ScanEvent } from './types.js';

export type Open = () => Promise<{ response: Response }>;

/** Each character is searched once, however long its line. A last line without its end was cut, and is dropped. */
export async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = unfinished + lines[0]!;
    unfinished = lines.pop()!;
    if (lines.length > 0) yield lines;
  }
}

export async function* batchesOf({ body, headers }: Response): AsyncGenerator<ScanEvent[]> {
  if (!body) return;
  const isServerSent = headers.get('content-type')?.startsWith('text/event-stream') ?? false;
  for await (const lines of linesOf(read(body as ReadableStream<Uint8Array>))) {
    // The data of a server-sent event is one line, and repeats its other fields.
    const texts = isServerSent ? lines.filter((line) => line.startsWith('data:')).map((line) => line.slice(5)) : lines;
    yield texts.filter((text) => /\S/.test(text)).map(eventOf);
  }
}

function eventOf(text: string): ScanEvent {
  try {
    const event = JSON.parse(text) as ScanEvent;
    if (typeof event.seq === 'number') return event;
  } catch {
    // The parser's error would quote the line, which may hold a secret.
  }
  throw new ProtocolError("The server's answer is not NDJSON or server-sent events");
}

/** The events of one answer that come `after` that `seq`, up to the summary, which must come. */
export async function* untilSummary(response: Response, after: number): AsyncGenerator<ScanEvent[]> {
  let seq = after;
  try {
    for await (const batch of batchesOf(response)) {
      const events = batch.filter((event) => event.seq > after);
      const last = events.at(-1);
      if (!last) continue;
      yield events;
      if (last.type === 'summary') return;
      seq = last.seq;
    }
  } catch (error) {
    throw error instanceof ConnectionError ? new IncompleteStreamError(seq, { cause: error }) : error;
  }
  throw new IncompleteStreamError(seq);
}

export async function* scanBatches(open: Open): AsyncGenerator<ScanEvent[]> {
  yield* untilSummary((await open()).response, -1);
}

export async function* oneByOne<Event>(
  batches: AsyncIterable<Event[]>,
  signal: AbortSignal | undefined,
): AsyncGenerator<Event, void, undefined> {
  for await (const batch of batches) {
    for (const event of batch) {
      signal?.throwIfAborted();
      yield event;
    }
  }
}
