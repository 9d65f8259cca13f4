import type { VNode } from 'preact';
import type { RuleSet } from '../../../client/index.js';
import { api } from '../../api.js';
import { count, counted } from '../../format.js';
import { linkTo } from '../../route.js';
import { Badge, Loaded } from '../../ui/feedback.js';
import { Card, PageHead, Table, type Column } from '../../ui/layout.js';
import { useLoad } from '../../ui/requests.js';
import { RuleSetForm } from './upload.js';

export const BUILT_IN_SETS = ['secrets', 'pii'];

const COLUMNS: Column<RuleSet>[] = [
  {
    title: 'Name',
    cell: ({ name, rejected, warnings }) => (
      <span class="row">
        <a href={linkTo('rulesets', name)}>{name}</a>
        {BUILT_IN_SETS.includes(name) && <Badge tone="plain">built in</Badge>}
        {rejected.length > 0 && <Badge tone="warning">{`${count(rejected.length)} left out`}</Badge>}
        {warnings.length > 0 && <Badge tone="warning">{counted(warnings.length, 'warning')}</Badge>}
      </span>
    ),
  },
  { title: 'Rules', isNumber: true, cell: ({ ruleCount }) => count(ruleCount) },
];

export function RuleSetsView(): VNode {
  const list = useLoad((signal) => api().listRuleSets({ signal }));
  return (
    <>
      <PageHead title="Rule sets" about="Rules that are compiled once and used by name." />
      <div class="split">
        <Card title="On this server">
          <Loaded from={list}>
            {({ rulesets }) => <Table label="Rule sets" rows={rulesets} keyOf={({ name }) => name} columns={COLUMNS} />}
          </Loaded>
        </Card>
        <RuleSetForm taken={list.data?.rulesets.map(({ name }) => name) ?? []} />
      </div>
    </>
  );
}
