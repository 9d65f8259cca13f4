import type { VNode } from 'preact';
import type { RuleSet } from '../../../client/index.js';
import { api, mayChange, mayStore } from '../../api.js';
import { count, counted } from '../../format.js';
import { ruleSetForm } from '../../forms/rule-set-draft.js';
import { linkTo } from '../../route.js';
import { Badge, Loaded } from '../../ui/feedback.js';
import { Card, PageHead, Table, type Column } from '../../ui/layout.js';
import { useLoad } from '../../ui/requests.js';
import { FORMATS } from './formats.js';
import { RuleSetForm } from './upload.js';

const COLUMNS: Column<RuleSet>[] = [
  { title: 'Name', cell: nameOf },
  { title: 'Format', cell: ({ format }) => (format ? FORMATS[format].name : '–') },
  { title: 'Rules', isNumber: true, cell: ({ ruleCount }) => count(ruleCount) },
];

function nameOf(set: RuleSet): VNode {
  const { name, extends: bases, rejected, warnings } = set;
  return (
    <span class="row">
      <a href={linkTo('rulesets', name)}>{name}</a>
      {!mayChange(set) && <Badge tone="plain">read-only</Badge>}
      {bases && <span class="hint">extends {bases.join(', ')}</span>}
      {rejected.length > 0 && <Badge tone="warning">{`${count(rejected.length)} left out`}</Badge>}
      {warnings.length > 0 && <Badge tone="warning">{counted(warnings.length, 'warning')}</Badge>}
    </span>
  );
}

export function RuleSetsView(): VNode {
  const list = useLoad((signal) => api().listRuleSets({ signal }), [ruleSetForm.stored.value]);
  return (
    <>
      <PageHead title="Rule sets" about="Rules that are compiled once and used by name." />
      <div class={mayStore.value ? 'split even' : undefined}>
        <Card title="On this server">
          <Loaded from={list}>
            {({ rulesets }) => <Table label="Rule sets" rows={rulesets} keyOf={({ name }) => name} columns={COLUMNS} />}
          </Loaded>
        </Card>
        {mayStore.value && <RuleSetForm />}
      </div>
    </>
  );
}
