import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { count, visible } from '../format.js';
import { SearchField, Select } from '../ui/controls.js';
import { SEVERITIES, type Severity } from '../ui/severity.js';
import type { Run } from './run.js';

/** The text field reaches those that a menu leaves out. */
const MAX_OPTIONS = 200;
const MAX_OPTION_CHARS = 80;

type Tally = [value: string, hits: number];
const byHits = (first: Tally, second: Tally): number => second[1] - first[1];
const bySeverity = ([first]: Tally, [second]: Tally): number =>
  SEVERITIES.indexOf(first as Severity) - SEVERITIES.indexOf(second as Severity);

const FACETS = {
  ruleId: { noun: 'rule', all: 'All rules', order: byHits },
  severity: { noun: 'severity', all: 'All severities', order: bySeverity },
  input: { noun: 'input', all: 'All inputs', order: byHits },
};

export function FilterBar({ run }: { run: Run }): VNode {
  return (
    <div class="filters" role="search" aria-label="Filter the hits">
      <SearchField label="Filter by text" text={run.filter.text} />
      <Facet run={run} field="ruleId" />
      <Facet run={run} field="severity" />
      <Facet run={run} field="input" />
    </div>
  );
}

/** A menu of the values that the hits have in one field. */
function Facet({ run, field }: { run: Run; field: keyof typeof FACETS }): VNode {
  const { noun, all, order } = FACETS[field];
  const [hits, chosen] = [run.hits.value, run.filter[field]];
  const tallies = useMemo(() => {
    const counts = new Map<string, number>();
    for (const hit of hits) {
      const value = field === 'input' ? run.inputOf(hit) : hit[field];
      if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
    }
    return [...counts].sort(order);
  }, [hits]);
  const options = tallies
    .filter(([value], index) => index < MAX_OPTIONS || value === chosen.value)
    .map(([value, total]) => [value, `${visible(value.slice(-MAX_OPTION_CHARS))} (${count(total)})`] as const);
  return <Select label={`Filter by ${noun}`} value={chosen} options={new Map([['', all], ...options])} />;
}
