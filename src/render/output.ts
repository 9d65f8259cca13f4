/** One answer in one media type: what goes around each hit, skip, batch and summary. */
import type { Hit } from '../protocol/hit.js';
import { isDocument, type MediaType, type OutputState } from '../protocol/render.js';
import type { Skip } from '../protocol/skip.js';
import type { Summary } from '../protocol/summary.js';
import { ByteWriter, phraseOf, putNumber, putPhrase } from './byte-writer.js';
import { noHitsKept } from './most-severe.js';
import { Sarif, type NotesOf } from './sarif.js';

const JSON_OPENING = '{"hits":[';
const FIRST = phraseOf(`${JSON_OPENING}{`);
const NEXT = phraseOf(',{');
const ID = phraseOf('id: ');
const DATA = phraseOf('\nevent: hit\ndata: ');
const SEQ = phraseOf('{"seq":');
const HIT_TYPE = phraseOf(',"type":"hit",');
const LINE_END = phraseOf('\n');
const EVENT_END = phraseOf('\n\n');

/** The scans that share a batch all get its telemetry. */
let lastBatch: { batch: object; json: string } | undefined;

export class Output extends ByteWriter {
  private readonly isDocument: boolean;
  private readonly isServerSent: boolean;
  readonly sarif: Sarif | undefined;
  private hitStart = 0;

  constructor(
    type: MediaType,
    readonly state: OutputState = { seq: 0 },
    notesOf: NotesOf = () => undefined,
  ) {
    super();
    this.isDocument = isDocument(type);
    this.isServerSent = type === 'text/event-stream';
    this.sarif = type === 'application/sarif+json' ? new Sarif((state.sarif ??= noHitsKept()), notesOf) : undefined;
  }

  /** Returns where the caller writes the hit's JSON without its opening brace, of which `bytes` are not numbers or field names. */
  beginHit(bytes: number): number {
    const seq = ++this.state.seq;
    const { view } = this.reserve(bytes);
    let at = (this.hitStart = this.length);
    if (this.isDocument) return this.sarif ? at : putPhrase(view, at, seq === 1 ? FIRST : NEXT);
    if (this.isServerSent) at = putPhrase(view, putNumber(view, putPhrase(view, at, ID), seq), DATA);
    return putPhrase(view, putNumber(view, putPhrase(view, at, SEQ), seq), HIT_TYPE);
  }

  endHit(at: number): void {
    this.length = this.isDocument ? at : putPhrase(this.view, at, this.isServerSent ? EVENT_END : LINE_END);
    this.sarif?.add(`{${this.unwrite(this.hitStart)}`);
  }

  /** For callers that have objects. */
  hits(hits: readonly Hit[]): this {
    for (const hit of hits) {
      this.length = this.beginHit(0);
      this.endHit(this.text(JSON.stringify(hit).slice(1)).length);
    }
    return this;
  }

  /** A document has these two only in its summary. */
  skip(skip: Skip): this {
    return this.isDocument ? this : this.event('skip', JSON.stringify(skip));
  }

  telemetry(batch: object): this {
    if (this.isDocument) return this;
    if (lastBatch?.batch !== batch) lastBatch = { batch, json: JSON.stringify(batch) };
    return this.event('telemetry', lastBatch.json);
  }

  /** `next` is for a page of JSON that is not the last. */
  summary(summary: Summary, next?: number): this {
    const isEmpty = this.state.seq === 0;
    if (this.sarif) return this.text(this.sarif.log(summary));
    const json = JSON.stringify(summary);
    return this.isDocument
      ? this.text(`${isEmpty ? JSON_OPENING : ''}],"summary":${json}${next ? `,"next":${next}` : ''}}\n`)
      : this.event('summary', json);
  }

  private event(type: string, json: string): this {
    const seq = ++this.state.seq;
    const line = `{"seq":${seq},"type":"${type}",${json.slice(1)}\n`;
    return this.text(this.isServerSent ? `id: ${seq}\nevent: ${type}\ndata: ${line}\n` : line);
  }
}
