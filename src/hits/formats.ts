/** The forms in which results are written. */
import type { Skip } from '../inputs/input.js';
import type { Hit } from './hit.js';
import type { Summary } from './summary.js';

export const MEDIA_TYPES = ['application/json', 'application/x-ndjson', 'text/event-stream'] as const;
export type MediaType = (typeof MEDIA_TYPES)[number];

/** Each method gives the next part of one answer. */
export interface Format {
  hits(hits: readonly Hit[]): string;
  skip(skip: Skip): string;
  summary(summary: Summary): string;
}

export function formatFor(type: MediaType): Format {
  if (type === 'application/json') return jsonFormat();
  if (type === 'application/x-ndjson') return eventFormat((json) => `${json}\n`);
  return eventFormat((json, seq, name) => `id: ${seq}\nevent: ${name}\ndata: ${json}\n\n`);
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
    // The summary lists them.
    skip: () => '',
    summary: (summary) => `${isEmpty ? opening : ''}],"summary":${JSON.stringify(summary)}}\n`,
  };
}

function eventFormat(frame: (json: string, seq: number, type: string) => string): Format {
  let seq = 0;
  const event = (type: string, fields: object): string =>
    frame(`{"seq":${++seq},"type":"${type}",${JSON.stringify(fields).slice(1)}`, seq, type);
  return {
    hits: (hits) => hits.map((hit) => event('hit', hit)).join(''),
    skip: (skip) => event('skip', skip),
    summary: (summary) => event('summary', summary),
  };
}
