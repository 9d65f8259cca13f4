/** One answer in one media type: what goes around each hit, skip, batch and summary. */
import type { Hit } from '../protocol/hit.js';
import { isDocument, type MediaType, type OutputState } from '../protocol/render.js';
import type { Skip } from '../protocol/skip.js';
import type { Summary } from '../protocol/summary.js';
import { ByteWriter, phraseOf, putNumber, putPhrase, type Phrase } from './byte-writer.js';
import { noHitsKept } from './most-severe.js';
import { Sarif, type NotesOf } from './sarif.js';

const JSON_OPENING = '{"hits":[';

/** What goes around a hit's fields. */
export interface Frame {
  /** They come first, each followed by the hit's `seq`. */
  readonly numbered: readonly Phrase[];
  readonly opening: Phrase;
  readonly ending: Phrase;
  /** It does not serve for the next hit too. */
  readonly isForOne: boolean;
}

function frameOf(numbered: string[], opening: string, ending: string, isForOne = false): Frame {
  return { numbered: numbered.map(phraseOf), opening: phraseOf(opening), ending: phraseOf(ending), isForOne };
}

const FIRST_IN_JSON = frameOf([], `${JSON_OPENING}{`, '', true);
const FRAMES: Record<MediaType, Frame> = {
  'application/json': frameOf([], ',{', ''),
  'application/sarif+json': frameOf([], '{', '', true),
  'application/x-ndjson': frameOf(['{"seq":'], ',"type":"hit",', '\n'),
  'text/event-stream': frameOf(['id: ', '\nevent: hit\ndata: {"seq":'], ',"type":"hit",', '\n\n'),
};

/** The scans that share a batch all get its telemetry. */
let lastBatch: { batch: object; json: string } | undefined;

export class Output extends ByteWriter {
  private readonly isDocument: boolean;
  private readonly isServerSent: boolean;
  readonly sarif: Sarif | undefined;
  private hitStart = 0;

  constructor(
    private readonly type: MediaType,
    readonly state: OutputState = { seq: 0 },
    notesOf: NotesOf = () => undefined,
  ) {
    super();
    this.isDocument = isDocument(type);
    this.isServerSent = type === 'text/event-stream';
    this.sarif = type === 'application/sarif+json' ? new Sarif((state.sarif ??= noHitsKept()), notesOf) : undefined;
  }

  /** For the next hit. */
  get frame(): Frame {
    return this.state.seq === 0 && this.type === 'application/json' ? FIRST_IN_JSON : FRAMES[this.type];
  }

  /** Takes hits that are in their frames. */
  addHits(bytes: Uint8Array, start: number, end: number, count: number): void {
    const from = this.reserve(end - start).length;
    this.length = this.putBytes(from, bytes, start, end);
    this.state.seq += count;
    this.sarif?.add(this.unwrite(from));
  }

  /** Returns where the caller writes the hit's JSON without its opening brace, which takes `bytes`. */
  beginHit(bytes: number): number {
    const { numbered, opening } = this.frame;
    const seq = ++this.state.seq;
    const { view } = this.reserve(bytes);
    let at = (this.hitStart = this.length);
    for (const phrase of numbered) at = putNumber(view, putPhrase(view, at, phrase), seq);
    return putPhrase(view, at, opening);
  }

  endHit(at: number): void {
    this.length = putPhrase(this.view, at, this.frame.ending);
    this.sarif?.add(this.unwrite(this.hitStart));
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
