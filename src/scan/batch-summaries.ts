/**
 * The summaries of the quick scans that share a batch. They differ in little, and writing their figures for each would
 * be a good part of a small scan's time.
 */
import type { MediaType } from '../protocol/render.js';
import { statusOf, type Counts, type ScanTelemetry, type Summary } from '../protocol/summary.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import { Output } from '../render/output.js';
import { Meter } from './meter.js';
import { NO_COUNTS } from './totals.js';

/** Stands for a scan's own numbers, `bytes` and then `ms`. No real figure is negative, and no set's name has a quote. */
const GAP = -1;
const AT_GAPS = /(?<="(?:bytes|ms)":)-1/;

/** A string needs no buffer, and goes out in one piece with the headers. It has a character for each byte. */
class TextOutput extends Output {
  body = '';

  override text(text: string): this {
    this.body += Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString('latin1');
    return this;
  }
}

export class BatchSummaries {
  private static last: BatchSummaries | undefined;
  private readonly telemetry: ScanTelemetry;
  private clean: { readonly type: MediaType; readonly ruleset: string; readonly parts: string[] } | undefined;

  private constructor(private readonly batch: BatchTelemetry) {
    const meter = new Meter();
    meter.add(batch, batch.backend);
    this.telemetry = meter.summarize(batch.backend);
  }

  static of(batch: BatchTelemetry): BatchSummaries {
    if (this.last?.batch !== batch) this.last = new BatchSummaries(batch);
    return this.last;
  }

  summary(ruleset: string, bytes: number, ms: number, counts: Counts): Summary {
    const { hits, hitsByRule, suppressed, truncatedRules } = counts;
    const status = statusOf({ skipped: [], truncatedRules });
    const telemetry = { ...this.telemetry, ms };
    return { status, inputs: 1, bytes, hits, hitsByRule, suppressed, truncatedRules, skipped: [], telemetry, ruleset };
  }

  /** The whole answer of a scan that found nothing, as Latin-1. */
  cleanAnswer(type: MediaType, summary: Summary): string {
    const { ruleset, bytes, telemetry } = summary;
    if (type === 'application/sarif+json') return this.write(type, summary);
    if (this.clean?.type !== type || this.clean.ruleset !== ruleset)
      this.clean = {
        type,
        ruleset,
        parts: this.write(type, this.summary(ruleset, GAP, GAP, NO_COUNTS)).split(AT_GAPS),
      };
    const { parts } = this.clean;
    return `${parts[0]!}${bytes}${parts[1]!}${telemetry.ms}${parts[2]!}`;
  }

  private write(type: MediaType, summary: Summary): string {
    return new TextOutput(type).telemetry(this.batch).summary(summary).body;
  }
}
