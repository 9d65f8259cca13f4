/** The order of hits, and which of them are shown. */
import { computed, signal } from '@preact/signals';
import type { Hit } from '../../client/index.js';

const compareText = (first: string, second: string): number => (first === second ? 0 : first < second ? -1 : 1);

/** 0 only for the same hit, also from another run of the scan. */
export function compareHits(first: Hit, second: Hit): number {
  return (
    first.inputIndex - second.inputIndex ||
    compareText(first.input, second.input) ||
    first.start - second.start ||
    compareText(first.ruleId, second.ruleId) ||
    compareText(first.ruleset ?? '', second.ruleset ?? '') ||
    (first.decoded?.start ?? -1) - (second.decoded?.start ?? -1) ||
    compareText(first.fingerprint, second.fingerprint)
  );
}

/** `file:line` or `file:line:column`, also while it is being typed. */
const PLACE = /^(.*?):(\d*)(?::(\d*))?$/;

/** An empty field passes everything. */
export class ListFilter {
  readonly ruleId = signal('');
  readonly severity = signal('');
  readonly input = signal('');
  readonly text = signal('');
  private readonly fields = [this.ruleId, this.severity, this.input, this.text];
  readonly isSet = computed(() => this.fields.some(({ value }) => value !== ''));

  constructor(private readonly inputOf: (hit: Hit) => string) {}

  clear(): void {
    for (const field of this.fields) field.value = '';
  }

  /** Masked text is not searched, since the filter would give it away. */
  apply(hits: readonly Hit[], isRevealed: boolean): readonly Hit[] {
    if (!this.isSet.value) return hits;
    const [ruleId, severity, input] = [this.ruleId.value, this.severity.value, this.input.value];
    const text = this.text.value.trim().toLowerCase();
    const has = (field: string | undefined, part = text): boolean => field?.toLowerCase().includes(part) === true;
    const [, file, line, column] = PLACE.exec(text) ?? [];
    const isThere = (hit: Hit): boolean =>
      file !== undefined &&
      (!line || hit.line === Number(line)) &&
      (!column || hit.column === Number(column)) &&
      (has(hit.input, file) || has(this.inputOf(hit), file));
    return hits.filter(
      (hit) =>
        (ruleId === '' || hit.ruleId === ruleId) &&
        (severity === '' || hit.severity === severity) &&
        (input === '' || this.inputOf(hit) === input) &&
        (text === '' ||
          has(hit.ruleId) ||
          has(this.inputOf(hit)) ||
          has((isRevealed ? hit.text : undefined) ?? hit.preview) ||
          has(hit.severity ?? 'unrated') ||
          has(hit.field) ||
          has(hit.decoded?.layers.join(' ')) ||
          isThere(hit) ||
          hit.fingerprint === text ||
          hit.secretId === text),
    );
  }
}
