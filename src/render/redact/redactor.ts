/** Renders a redaction: takes the spans to replace from joined rows, and writes the input as far as they are settled. */
import {
  cellOf,
  FLAGS,
  REPLACED_ENCODING,
  KEY,
  REPLACED_END,
  REPLACED_START,
  REPORTED,
  reportedRule,
  TOKEN,
  type HitTable,
} from '../../protocol/hit-table.js';
import type { Span } from '../../protocol/hit.js';
import type { Distance } from '../../protocol/piece.js';
import { formatOfName, type RedactPlan } from '../../protocol/redaction.js';
import { comparesHits, type InputItem, type RenderPlan, type RowsItem } from '../../protocol/render.js';
import { isUtf16 } from '../../protocol/signatures.js';
import { readSource } from '../../protocol/source.js';
import type { Counts } from '../../protocol/summary.js';
import type { RuleSet } from '../../rules/rule-set.js';
import { comparedHitAt, type ComparedHit } from '../compared-hit.js';
import { Comparisons } from '../comparing.js';
import { Ignored } from '../fingerprints.js';
import { RuleCounts } from '../rule-counts.js';
import { loggedLinesOf } from './logged-key.js';
import { Replacements } from './replacements.js';
import { Rewriter } from './rewriter.js';

export class Redactor {
  private readonly set: RuleSet;
  private readonly plan: RedactPlan;
  private readonly replacements: Replacements;
  private readonly ignored: Ignored | undefined;
  private readonly ruleCounts: RuleCounts;
  private suppressed = 0;
  private rewriter: Rewriter | undefined;
  private comparisons: Comparisons | undefined;

  constructor({ set, redaction, ignore }: RenderPlan) {
    this.set = set!;
    this.plan = redaction!;
    this.replacements = new Replacements(this.set, this.plan);
    this.ignored = ignore?.length ? new Ignored(ignore) : undefined;
    this.ruleCounts = new RuleCounts(this.set.ids);
  }

  get counts(): Counts {
    return { ...this.ruleCounts.counts, suppressed: this.suppressed, truncatedRules: [] };
  }

  get writtenTo(): number {
    return this.rewriter?.writtenTo ?? 0;
  }

  begin(input: InputItem): void {
    const { set, plan } = this;
    const { encoding, name, index } = input;
    const format = plan.format ?? formatOfName(name);
    this.rewriter = new Rewriter(this.replacements, { encoding, format, isText: plan.asText?.[index] === true });
    const compares = comparesHits(set) || isUtf16(input);
    this.comparisons = compares ? new Comparisons(set, isUtf16(input), true) : undefined;
  }

  add({ ranges, base, horizon }: RowsItem): void {
    const { comparisons, set } = this;
    const hits: ComparedHit[] = [];
    for (const { table, firstRow, endRow } of ranges) {
      for (let row = firstRow; row < endRow; row++) {
        if (!comparisons) this.addRow(table, row, base);
        else if (cellOf(table, row, FLAGS)) hits.push(comparedHitAt(set, table, row, base));
      }
    }
    for (const hit of comparisons?.pass(hits, horizon) ?? [])
      this.addRow(hit.table, hit.row, hit.base, loggedLinesOf(hit));
  }

  /** Gives what can be written, once this item has been added. */
  write({ bytes, horizon }: RowsItem): Generator<Buffer, void> {
    const { source, end } = bytes!;
    const settledTo = this.comparisons?.settledTo ?? horizon.start;
    const read = (start: number, target: Uint8Array): void => readSource(source, this.plan.spoolFds, start, target);
    return this.rewriter!.write(read, Math.min(settledTo, end), settledTo === Infinity);
  }

  /** With `parts`, the rest of the hit stays. */
  private addRow(table: HitTable, row: number, base: Distance, parts?: readonly Span[]): void {
    const flags = cellOf(table, row, FLAGS);
    if (!(flags & REPORTED)) return;
    if (this.ignored?.has(table, row, base)) {
      this.suppressed++;
      return;
    }
    const { spans, scale, writtenTo } = this.rewriter!;
    const rule = reportedRule(flags, cellOf(table, row, KEY) % this.set.traits.length);
    const start = cellOf(table, row, REPLACED_START);
    const end = cellOf(table, row, REPLACED_END);
    this.ruleCounts.add(rule, 1);
    if (start === end) return;
    if (start < writtenTo) throw new Error(`A hit at ${start} came after the output had reached ${writtenTo}`);
    const high = cellOf(table, row, TOKEN);
    const low = cellOf(table, row, TOKEN + 1);
    const encoding = cellOf(table, row, REPLACED_ENCODING);
    for (const part of parts ?? [{ start, end }])
      spans.add(Math.floor(part.start / scale), Math.ceil(part.end / scale), rule, encoding, high, low, part.end < end);
  }
}
