/** The two answers of a redaction: the redacted bytes themselves, and JSON with each input's hits and text. */
import { StringDecoder } from 'node:string_decoder';
import { MiB } from '../../base/limits.js';
import type { RedactPlan } from '../../protocol/redaction.js';
import type { Chunk, InputItem, RenderItem, RenderPlan, RenderStatus } from '../../protocol/render.js';
import { UnreadableError } from '../../protocol/source.js';
import type { Summary } from '../../protocol/summary.js';
import { ByteWriter } from '../byte-writer.js';
import { Renderer } from '../renderer.js';
import { Redactor } from './redactor.js';
import { put } from './replacer.js';

const NO_BYTES = Buffer.alloc(0);
const OPENING = '{"inputs":[';

/** What a render thread does with an answer. */
export type AnyRenderer = Pick<Renderer, 'render' | 'more' | 'status'>;

export function rendererFor(plan: RenderPlan): AnyRenderer {
  if (!plan.redaction) return new Renderer(plan);
  return plan.redaction.asText ? new RedactedJson(plan) : new RedactedBytes(plan);
}

/** What follows the chunks of a redaction. */
export function redactedEnding({ asText }: RedactPlan, summary: Summary): Buffer {
  if (!asText) return NO_BYTES;
  return Buffer.from(`${summary.inputs === 0 ? OPENING : ''}],"summary":${JSON.stringify(summary)}}\n`);
}

class RedactedBytes implements AnyRenderer {
  protected readonly redactor: Redactor;
  protected isFull = false;
  protected input: InputItem | undefined;
  private chunks: Iterator<Buffer, void> | undefined;

  constructor(protected readonly plan: RenderPlan) {
    this.redactor = new Redactor(plan);
  }

  get status(): RenderStatus {
    const { counts } = this.redactor;
    return { counts, capUsed: {}, output: { seq: 0 }, knownHits: 0, rescan: undefined };
  }

  render(items: readonly RenderItem[]): Chunk {
    this.chunks = this.chunksOf(items);
    return this.more();
  }

  more(): Chunk {
    try {
      const { done, value } = this.chunks!.next();
      const { writtenTo } = this.redactor;
      return { bytes: value ?? NO_BYTES, seq: 0, hasMore: !done, isFull: this.isFull, writtenTo };
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      const unreadable = { input: this.input!.name, message: error.message };
      return { bytes: NO_BYTES, seq: 0, hasMore: false, isFull: false, unreadable };
    }
  }

  protected *chunksOf(items: readonly RenderItem[]): Generator<Buffer, void> {
    for (const item of items) {
      if (item.type === 'input') this.redactor.begin((this.input = item));
      if (item.type !== 'rows') continue;
      this.redactor.add(item);
      yield* this.redactor.write(item);
    }
  }
}

/** An input's hits are written as they come, and its text after the last of them. */
class RedactedJson extends RedactedBytes {
  private readonly renderer = new Renderer(this.plan);
  private readonly output = new ByteWriter();
  /** Of the input in hand. */
  private hitCount = 0;

  override get status(): RenderStatus {
    return this.renderer.status;
  }

  protected override *chunksOf(items: readonly RenderItem[]): Generator<Buffer, void> {
    const { output, redactor } = this;
    for (const item of items) {
      if (item.type === 'input') {
        output.text(this.input ? ',' : OPENING);
        redactor.begin((this.input = item));
        this.hitCount = 0;
      }
      if (item.type !== 'input' && item.type !== 'rows') continue;
      yield* this.writeHits(item);
      if (item.type === 'input' || this.isFull) continue;
      redactor.add(item);
      if (item.horizon.start === Infinity) yield* this.writeText(redactor.write(item));
    }
    yield output.take();
  }

  /** They come as the start of a scan's answer, `{"hits":[`, which serves as that of the input's object. */
  private *writeHits(item: RenderItem): Generator<Buffer, void> {
    const { output, renderer } = this;
    for (let chunk = renderer.render([item], this.hitCount); ; chunk = renderer.more()) {
      ({ seq: this.hitCount, isFull: this.isFull } = chunk);
      put(output, chunk.bytes, 0, chunk.bytes.length);
      if (output.length >= MiB) yield output.take();
      if (!chunk.hasMore) return;
    }
  }

  private *writeText(chunks: Iterable<Buffer>): Generator<Buffer, void> {
    const { output } = this;
    const { name, index } = this.input!;
    const isText = this.plan.redaction!.asText![index]!;
    const decoder = new StringDecoder(isText ? 'utf8' : 'base64');
    const write = (text: string): unknown => output.text(isText ? JSON.stringify(text).slice(1, -1) : text);
    const fields = `"name":${JSON.stringify(name)},"inputIndex":${index},"${isText ? 'text' : 'base64'}":"`;
    output.text(`${this.hitCount === 0 ? '{"hits":[' : ''}],${fields}`);
    for (const bytes of chunks) {
      write(decoder.write(bytes));
      if (output.length >= MiB) yield output.take();
    }
    write(decoder.end());
    output.text('"}');
  }
}
