/** E-mail and mbox, a message at a time. Headers and plain bodies are text already, and stay where they are. */
import type { Archive } from '../archives/archive.js';
import type { Chunks } from '../reader.js';
import { addParts, gather, skipAsTooLarge } from './document.js';

/** A line that begins with "From " and has a time, or only a sender and then a header, unlike one in a body. */
const NEXT_MESSAGE = /\nFrom (?:[^\n]{0,320}\d:\d\d|\S{0,250}\r?\n[\w-]{1,64}:)/;
const NEXT_MESSAGE_BYTES = 330;
/** Without one of these, a message has nothing to decode. */
const ENCODED =
  /^content-(?:transfer-encoding\s*:|disposition\s*:|type\s*:\s*(?!\s|text\/))|=\?[\w*-]+\?[bq]\?|charset\s*=\s*"?utf-16/im;

export async function unpackMail(archive: Archive): Promise<void> {
  archive.shell.isDocument = true;
  await addMessage(archive, archive.reader.stream());
}

export async function unpackMbox(archive: Archive): Promise<void> {
  const { reader, shell, budget } = archive;
  shell.isDocument = true;
  for (let number = 1; !budget.isSpent && (await reader.peek()).length > 0; number++) {
    await addMessage(archive, reader.upTo(nextMessageIn, NEXT_MESSAGE_BYTES), `message-${number}`);
  }
}

function nextMessageIn(bytes: Buffer): number {
  for (let at = bytes.indexOf('\nFrom '); at >= 0; at = bytes.indexOf('\nFrom ', at + 1)) {
    if (NEXT_MESSAGE.exec(bytes.toString('latin1', at, at + NEXT_MESSAGE_BYTES))?.index === 0) return at + 1;
  }
  return -1;
}

async function addMessage(archive: Archive, chunks: Chunks<void>, path?: string): Promise<void> {
  const { reader, limits } = archive;
  const offset = reader.position;
  const bytes = await gather(chunks, limits.maxDocument);
  if (ENCODED.test(bytes.toString('latin1', 0, limits.maxDocument))) {
    if (bytes.length > limits.maxDocument) skipAsTooLarge(archive, path);
    else await addParts(archive, 'mail', new Map([['', bytes]]), path);
  }
  await archive.searched(offset, bytes, chunks);
}
