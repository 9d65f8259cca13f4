/** The forms in which results are written. */
import type { Skip } from '../inputs/input.js';
import type { BatchTelemetry } from '../work/telemetry.js';
import type { Hit } from './hit.js';
import { sarifFormat, type NotesOf } from './sarif.js';
import type { Summary } from './summary.js';

export const MEDIA_TYPES = [
  'application/json',
  'application/sarif+json',
  'application/x-ndjson',
  'text/event-stream',
] as const;
export type MediaType = (typeof MEDIA_TYPES)[number];

/** Each method gives the next part of one answer. */
export interface Format {
  hits(hits: readonly Hit[]): string;
  skip(skip: Skip): string;
  telemetry(batch: BatchTelemetry): string;
  summary(summary: Summary): string;
}

export function formatFinding(format: Format, found: Hit[] | Skip | BatchTelemetry): string {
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
  return `{"seq":${seq},"type":"${type}",${JSON.stringify(fields).slice(1)}`;
}

/** Makes a text from `eventJson` part of a stream. */
export function frameEvent(mediaType: MediaType, json: string): string {
  if (mediaType !== 'text/event-stream') return `${json}\n`;
  const [, seq, type] = /^\{"seq":(\d+),"type":"(\w+)"/.exec(json)!;
  return `id: ${seq!}\nevent: ${type!}\ndata: ${json}\n\n`;
}

function jsonFormat(): Format {
  const opening = '{"hits":[';
  let isEmpty = true;
  return {
    hits(hits) {
      if (hits.length === 0) return '';
      const before = isEmpty ? opening : ',';
      isEmpty = false;
      return before + JSON.stringify(hits).slice(1, -1);
    },
    // The summary covers these two.
    skip: () => '',
    telemetry: () => '',
    summary: (summary) => `${isEmpty ? opening : ''}],"summary":${JSON.stringify(summary)}}\n`,
  };
}

function eventFormat(mediaType: MediaType): Format {
  let seq = 0;
  const event = (type: string, fields: object): string => frameEvent(mediaType, eventJson(++seq, type, fields));
  return {
    hits: (hits) => hits.map((hit) => event('hit', hit)).join(''),
    skip: (skip) => event('skip', skip),
    telemetry: (batch) => event('telemetry', batch),
    summary: (summary) => event('summary', summary),
  };
}
