import type { Signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Hit } from '../../client/index.js';
import { count, visible } from '../format.js';
import { Select } from '../ui/controls.js';
import { SEVERITIES, type Severity } from '../ui/severity.js';
import type { Run } from './run.js';

/** The text field reaches those that a menu leaves out. */
const MAX_OPTIONS = 200;
const MAX_OPTION_CHARS = 80;

type Tally = [value: string, hits: number];
const byHits = (first: Tally, second: Tally): number => second[1] - first[1];
const bySeverity = ([first]: Tally, [second]: Tally): number =>
  SEVERITIES.indexOf(first as Severity) - SEVERITIES.indexOf(second as Severity);

export function FilterBar({ run: { filter, hits } }: { run: Run }): VNode {
  return (
    <div class="filters" role="search" aria-label="Filter the hits">
      <input
        type="search"
        aria-label="Filter by text"
        placeholder="Filter by text"
        spellcheck={false}
        value={filter.text.value}
        onInput={(event) => (filter.text.value = event.currentTarget.value)}
      />
      <Facet noun="rule" all="All rules" field="ruleId" hits={hits.value} chosen={filter.ruleId} order={byHits} />
      <Facet
        noun="severity"
        all="All severities"
        field="severity"
        hits={hits.value}
        chosen={filter.severity}
        order={bySeverity}
      />
      <Facet noun="input" all="All inputs" field="input" hits={hits.value} chosen={filter.input} order={byHits} />
    </div>
  );
}

interface FacetProps {
  noun: string;
  all: string;
  field: 'ruleId' | 'severity' | 'input';
  hits: readonly Hit[];
  chosen: Signal<string>;
  order: typeof byHits;
}

function Facet({ noun, all, field, hits, chosen, order }: FacetProps): VNode {
  const tallies = useMemo(() => {
    const counts = new Map<string, number>();
    for (const { [field]: value } of hits) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
    return [...counts].sort(order);
  }, [hits]);
  const options = tallies
    .filter(([value], index) => index < MAX_OPTIONS || value === chosen.value)
    .map(([value, total]) => [value, `${visible(value.slice(-MAX_OPTION_CHARS))} (${count(total)})`] as const);
  return <Select label={`Filter by ${noun}`} value={chosen} options={[['', all], ...options]} />;
}
