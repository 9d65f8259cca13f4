/** The entry point of a reading process, which reads one document at a time. */
import { Worker } from 'node:worker_threads';
import {
  Reading,
  TooMuchText,
  type DocumentReader,
  type ReaderName,
  type ReadRequest,
  type ReadResult,
} from './reading.js';

const READERS: Record<ReaderName, () => Promise<{ read: DocumentReader }>> = {
  pdf: () => import('./pdf.js'),
  ooxml: () => import('./ooxml.js'),
  opendocument: () => import('./opendocument.js'),
  rtf: () => import('./rtf.js'),
  mail: () => import('./mail.js'),
  parquet: () => import('./parquet.js'),
};

const watchdog = new Worker(new URL('./watchdog.js', import.meta.url), { workerData: process.ppid });
watchdog.unref();

async function answer({ reader, sources, maxTextBytes, maxMemory }: ReadRequest): Promise<ReadResult> {
  watchdog.postMessage(maxMemory);
  const reading = new Reading(maxTextBytes);
  try {
    await (await READERS[reader]()).read(sources, reading);
  } catch (error) {
    if (error instanceof TooMuchText)
      reading.skip('limit', 'It has more text than twice the limit for a document (--max-document).');
    else reading.skip('damaged', 'It could not be read to its end, so the rest was scanned as bytes.');
  }
  watchdog.postMessage(undefined);
  return { parts: reading.parts, taken: reading.taken, memory: process.memoryUsage.rss() };
}

process.on('message', (request: ReadRequest) => void answer(request).then((result) => process.send!(result)));
// PDF.js leaves some behind after errors that it has also reported.
process.on('unhandledRejection', () => undefined);
// A signal to the whole group is for the service, which lets running scans finish.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined);
