/** The forms in which results are written. */
import type { Hit } from '../protocol/hit.js';
import type { Skip } from '../protocol/skip.js';
import type { BatchId, Format } from './format.js';
import { HitJson, phraseOf } from './hit-json.js';
import { sarifFormat, type NotesOf } from './sarif.js';

export const MEDIA_TYPES = [
  'application/json',
  'application/sarif+json',
  'application/x-ndjson',
  'text/event-stream',
] as const;
export type MediaType = (typeof MEDIA_TYPES)[number];

/** Each method gives the next part of one answer. */

export function formatFinding(format: Format, found: Hit[] | Skip | BatchId): string | Buffer {
  return Array.isArray(found) ? format.hits(found) : 'batchId' in found ? format.telemetry(found) : format.skip(found);
}

/** A document has its hits in order, and is given only for a scan that did not fail. */
export function isDocument(type: MediaType): boolean {
  return type === 'application/json' || type === 'application/sarif+json';
}

export function formatFor(type: MediaType, notesOf: NotesOf = () => undefined): Format {
  if (type === 'application/sarif+json') return sarifFormat(notesOf);
  return type === 'application/json' ? jsonFormat() : eventFormat(type);
}

export function eventJson(seq: number, type: string, fields: object): string {
  return eventOf(seq, type, fieldsOf(fields));
}

/** Makes a text from `eventJson` part of a stream. */
export function frameEvent(mediaType: MediaType, json: string): string {
  if (mediaType !== 'text/event-stream') return `${json}\n`;
  const [, seq, type] = /^\{"seq":(\d+),"type":"(\w+)"/.exec(json)!;
  return serverSentEvent(seq!, type!, json);
}

const OPENING = '{"hits":[';
const PHRASES = {
  first: phraseOf(`${OPENING}{`),
  next: phraseOf(',{'),
  nothing: phraseOf(''),
  id: phraseOf('id: '),
  data: phraseOf('\nevent: hit\ndata: '),
  seq: phraseOf('{"seq":'),
  type: phraseOf(',"type":"hit",'),
  lineEnd: phraseOf('\n'),
  eventEnd: phraseOf('\n\n'),
};

function jsonFormat(): Format {
  let json: HitJson | undefined;
  let isEmpty = true;
  const frame = (): void => {
    json!.phrase(isEmpty ? PHRASES.first : PHRASES.next);
    isEmpty = false;
  };
  return {
    hits: (hits) => (json ??= new HitJson()).all(hits, frame, PHRASES.nothing),
    // The summary covers these two.
    skip: () => '',
    telemetry: () => '',
    summary: (summary) => `${isEmpty ? OPENING : ''}],"summary":${JSON.stringify(summary)}}\n`,
  };
}

/** The scans that share a batch all get its telemetry. */
let lastBatch: { batch: BatchId; fields: string } | undefined;

function eventFormat(mediaType: MediaType): Format {
  const isServerSent = mediaType === 'text/event-stream';
  let json: HitJson | undefined;
  let seq = 0;
  const frame = (): void => {
    seq++;
    if (isServerSent) json!.phrase(PHRASES.id).number(seq).phrase(PHRASES.data);
    json!.phrase(PHRASES.seq).number(seq).phrase(PHRASES.type);
  };
  const event = (type: string, fields: string): string => {
    const text = eventOf(++seq, type, fields);
    return isServerSent ? serverSentEvent(seq, type, text) : `${text}\n`;
  };
  return {
    hits: (hits) => (json ??= new HitJson()).all(hits, frame, isServerSent ? PHRASES.eventEnd : PHRASES.lineEnd),
    skip: (skip) => event('skip', fieldsOf(skip)),
    telemetry(batch) {
      if (lastBatch?.batch !== batch) lastBatch = { batch, fields: fieldsOf(batch) };
      return event('telemetry', lastBatch.fields);
    },
    summary: (summary) => event('summary', fieldsOf(summary)),
  };
}

function eventOf(seq: number, type: string, fields: string): string {
  return `{"seq":${seq},"type":"${type}",${fields}`;
}

/** Its JSON without the opening brace. */
function fieldsOf(object: object): string {
  return JSON.stringify(object).slice(1);
}

function serverSentEvent(seq: number | string, type: string, json: string): string {
  return `id: ${seq}\nevent: ${type}\ndata: ${json}\n\n`;
}
