import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { Rule, RuleSet } from '../../../client/index.js';
import { api } from '../../api.js';
import { counted, visible } from '../../format.js';
import { goTo } from '../../route.js';
import { DeleteButton } from '../../ui/controls.js';
import { Empty, ErrorNotice, Loaded, Message, Notice, ShortList } from '../../ui/feedback.js';
import { Card, PageHead, Pager } from '../../ui/layout.js';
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
          <DeleteButton
            what="rule set"
            onDelete={() =>
              deletion.run(
                () => api().deleteRuleSet(name),
                () => goTo('rulesets'),
              )
            }
          />
        )}
      </PageHead>
      <ErrorNotice error={deletion.error} />
      <Loaded from={set}>
        {({ rules = [], allow = [], ruleCount, ...remarks }) => (
          <>
            <Remarks {...remarks} />
            <Rules
              rules={rules}
              pager={
                <Pager offset={offset} step={PAGE} shown={rules.length} hasMore={offset.value + PAGE < ruleCount} />
              }
            />
            {allow.length > 0 && (
              <Card title="Allowlists for every rule">
                <pre>{JSON.stringify(allow, undefined, 2)}</pre>
              </Card>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Remarks({ rejected, warnings }: Pick<RuleSet, 'rejected' | 'warnings'>): VNode {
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
      <input
        type="search"
        aria-label="Filter this page"
        placeholder="Filter this page"
        value={search.value}
        onInput={(event) => (search.value = event.currentTarget.value)}
      />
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
      <dl class="fields">
        {fields.map(([field, value]) => (
          <div key={field}>
            <dt>{field}</dt>
            <dd class="mono">{visible(typeof value === 'string' ? value : JSON.stringify(value))}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}
