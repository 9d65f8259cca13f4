import { useSignal, type Signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { Rule, RuleSet } from '../../../client/index.js';
import { api } from '../../api.js';
import { counted, visible } from '../../format.js';
import { DeleteButton, SearchField } from '../../ui/controls.js';
import { Empty, ErrorNotice, Loaded, Message, Notice, ShortList } from '../../ui/feedback.js';
import { Card, PageHead, Pager, Terms } from '../../ui/layout.js';
import { useAction, useLoad } from '../../ui/requests.js';
import { SeverityLabel } from '../../ui/severity.js';
import { scanWith } from '../scan/scan.js';
import { BUILT_IN_SETS } from './list.js';
import { RuleErrors } from './rule-errors.js';

const PAGE = 200;

export function RuleSetView({ id: name }: { id: string }): VNode {
  const offset = useSignal(0);
  const set = useLoad(
    (signal) => api().getRuleSet(name, { offset: offset.value, limit: PAGE, signal }),
    [offset.value],
  );
  const deletion = useAction();
  const { data } = set;
  const about =
    data &&
    [counted(data.ruleCount, 'rule'), data.dialect && `${data.dialect} dialect`, `digest ${data.digest.slice(0, 12)}`]
      .filter(Boolean)
      .join(' · ');
  return (
    <>
      <PageHead title={name} about={about} parent={['rulesets', 'Rule sets']}>
        {data && (
          <button class="primary" onClick={() => scanWith(name)}>
            Scan with it
          </button>
        )}
        {data && !BUILT_IN_SETS.includes(name) && (
          <DeleteButton what="rule set" action={deletion} remove={() => api().deleteRuleSet(name)} list="rulesets" />
        )}
      </PageHead>
      <ErrorNotice error={deletion.error} />
      <Loaded from={set}>{(page) => <Page set={page} offset={offset} />}</Loaded>
    </>
  );
}

function Page({ set, offset }: { set: RuleSet; offset: Signal<number> }): VNode {
  const { rules = [], allow = [], ruleCount, rejected, warnings } = set;
  const pager = <Pager offset={offset} step={PAGE} shown={rules.length} hasMore={offset.value + PAGE < ruleCount} />;
  return (
    <>
      {rejected.length > 0 && (
        <Notice tone="warning" title="Invalid rules were left out">
          <RuleErrors errors={rejected} />
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warning" title={counted(warnings.length, 'warning')}>
          <ShortList label="Warnings" items={warnings}>
            {({ ruleId, message }) => (
              <>
                <b>{visible(ruleId)}</b>: <Message text={message} />
              </>
            )}
          </ShortList>
        </Notice>
      )}
      <Rules rules={rules} pager={pager} />
      {allow.length > 0 && (
        <Card title="Allowlists for every rule">
          <pre>{JSON.stringify(allow, undefined, 2)}</pre>
        </Card>
      )}
    </>
  );
}

const patternOf = ({ regex, literal, hex, path }: Rule): string => regex ?? literal ?? hex ?? path ?? '';

function Rules({ rules, pager }: { rules: readonly Rule[]; pager: VNode }): VNode {
  const search = useSignal('');
  const wanted = search.value.toLowerCase();
  const shown = rules.filter((rule) =>
    [rule.id, rule.description ?? '', patternOf(rule), ...(rule.tags ?? [])].some((field) =>
      field.toLowerCase().includes(wanted),
    ),
  );
  const tools = (
    <div class="row">
      <SearchField label="Filter this page" text={search} />
      {pager}
    </div>
  );
  return (
    <Card title="Rules" aside={tools}>
      {shown.length === 0 && <Empty icon="search" title="No rule to show" />}
      <div class="rules">
        {shown.map((rule) => (
          <RuleRow key={rule.id} rule={rule} />
        ))}
      </div>
    </Card>
  );
}

const fieldValue = (value: unknown): VNode => (
  <p class="mono">{visible(typeof value === 'string' ? value : JSON.stringify(value))}</p>
);

function RuleRow({ rule }: { rule: Rule }): VNode {
  const fields = Object.entries(rule).filter(([field, value]) => field !== 'id' && value !== false);
  return (
    <details>
      <summary>
        <b class="clip">{visible(rule.id)}</b>
        <SeverityLabel of={rule.severity} />
        <span class={rule.description ? 'clip muted' : 'clip muted mono'}>
          {visible(rule.description || patternOf(rule))}
        </span>
      </summary>
      <Terms as="fields" of={Object.fromEntries(fields.map(([field, value]) => [field, fieldValue(value)]))} />
    </details>
  );
}
