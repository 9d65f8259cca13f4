/** Tells what the names of an inner table mean to a rule set. Most mean nothing, and their tables are not read. */
import type { TableColumn, TableForm, TableHeader } from '../../protocol/open-tables.js';
import { Haystack } from '../../regex/haystack.js';
import type { RuleSet } from '../../rules/rule-set.js';
import { SHORT_NAME } from '../context/headers.js';
import type { FieldNames } from '../context/field-names.js';
import type { ContextTest } from '../filters/context-test.js';
import type { RuleFilter } from '../filters/rule-filter.js';
import { headerWith, type Meanings } from './syntax.js';

/** What it needs of a worker's matchers. */
interface Rules {
  readonly set: RuleSet;
  readonly anyLabel: ContextTest;
  readonly fieldNames: FieldNames;
  filter(rule: number): RuleFilter;
}

const MAX_KNOWN = 4096;
const MAX_KNOWN_LENGTH = 256;

export class ColumnMeanings implements Meanings {
  private readonly known = new Map<string, TableColumn | null>();

  constructor(private readonly matchers: Rules) {}

  headerOf(form: TableForm, names: readonly string[]): TableHeader | undefined {
    const columns = names.map((name) => this.columnOf(name));
    return headerWith(form, columns);
  }

  private columnOf(name: string): TableColumn | null {
    const { known, matchers } = this;
    if (known.has(name)) return known.get(name)!;
    const { labelledRules, columnRules } = matchers.set;
    const labels = matchers.anyLabel.isInName(name)
      ? labelledRules.filter((rule) => matchers.filter(rule).context!.isInName(name))
      : [];
    const text = Haystack.ofBytes(Buffer.from(`${name}\n`));
    const picks = SHORT_NAME.test(name)
      ? columnRules.filter((rule) => matchers.filter(rule).picks(text, 0, text.readableEnd - 1))
      : [];
    const field = picks.length > 0 && matchers.fieldNames.jsonFor('', name) !== '' ? name : '';
    const column = labels.length + picks.length > 0 ? { labels, picks, field } : null;
    if (known.size === MAX_KNOWN) known.clear();
    if (name.length <= MAX_KNOWN_LENGTH) known.set(name, column);
    return column;
  }
}
