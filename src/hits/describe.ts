/** Writes a piece's matches into a hit table, with their positions and what may be said of their text. */
import type { Haystack } from '../regex/haystack.js';
import { stringAt } from '../rules/packed-strings.js';
import { TRAITS, type RuleSet } from '../rules/rule-set.js';
import { SPAN_WIDTH, type HitTableBuilder } from './hit-table.js';
import type { Distance, Locator } from './locator.js';
import { fingerprint, preview, textOf } from './secret.js';

export interface DetailOptions {
  /** How many bytes of a match to reveal; 0 for none. */
  readonly revealBytes: number;
  readonly fingerprintKey: string | undefined;
}

/** Where hits are dense, the same few short secrets recur, and hashing them again would be most of the work. */
const MAX_REMEMBERED_BYTES = 32;
const MAX_REMEMBERED = 4096;

export class HitWriter {
  private rule = -1;
  private ruleId = '';
  private readonly labels = new Map<string, string>();

  constructor(
    private readonly table: HitTableBuilder,
    private readonly set: RuleSet,
    private readonly inputName: string,
    private readonly haystack: Haystack,
    private readonly locator: Locator,
    private readonly options: DetailOptions | undefined,
  ) {}

  get rowCount(): number {
    return this.table.spans.length / SPAN_WIDTH;
  }

  /** Adds a match unless it is empty, and returns where the next search starts. */
  addMatch(rule: number, { start, end }: { start: number; end: number }): number {
    if (start === end) return end + (this.set.traits[rule]! & TRAITS.bytes ? 1 : this.haystack.charLengthAt(end));
    this.add(rule, start, end);
    return end;
  }

  add(rule: number, start: number, end: number): void {
    const { table, locator, options } = this;
    table.spans.push(rule, start, end);
    if (!options || table.isFull) return;
    locator.moveTo(start);
    table.details.push(locator.lines, locator.columns);
    locator.moveTo(end);
    table.details.push(locator.lines, locator.columns);
    table.addString(this.label(rule, start, end, options));
    const { revealBytes } = options;
    table.addString(revealBytes === 0 ? '' : textOf(this.haystack, start, Math.min(end, start + revealBytes)));
  }

  distanceTo(position: number): Distance | undefined {
    if (!this.options) return undefined;
    this.locator.moveTo(position);
    return { lines: this.locator.lines, columns: this.locator.columns };
  }

  /** The fingerprint followed by the preview. */
  private label(rule: number, start: number, end: number, { fingerprintKey }: DetailOptions): string {
    const { haystack, labels } = this;
    if (rule !== this.rule || labels.size > MAX_REMEMBERED) {
      this.rule = rule;
      this.ruleId = stringAt(this.set.ids, rule);
      labels.clear();
    }
    let key = '';
    if (end - start <= MAX_REMEMBERED_BYTES) {
      for (let at = start; at < end; at++) key += String.fromCharCode(haystack.byteAt(at));
    }
    let label = labels.get(key);
    if (label === undefined) {
      const digest = fingerprint(this.ruleId, this.inputName, haystack.chunks(start, end), fingerprintKey);
      label = digest + preview(haystack, start, end);
      if (key !== '') labels.set(key, label);
    }
    return label;
  }
}
