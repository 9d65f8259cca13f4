import { useSignal, type Signal } from '@preact/signals';
import type { RenderableProps, VNode } from 'preact';
import type { Rule, RuleSet } from '../../../client/index.js';
import { api, mayChange, mayStore } from '../../api.js';
import { counted, visible } from '../../format.js';
import { startRuleSet } from '../../forms/rule-set-draft.js';
import { linkTo } from '../../route.js';
import { DeleteButton, SearchField } from '../../ui/controls.js';
import { Empty, ErrorNotice, Loaded, Message, Notice, ShortList } from '../../ui/feedback.js';
import { Card, PageHead, Pager, Terms } from '../../ui/layout.js';
import { afterTyping, rereading, useAction, useLoad } from '../../ui/requests.js';
import { SeverityLabel } from '../../ui/severity.js';
import { scanWith } from '../scan/scan.js';
import { FORMATS } from './formats.js';
import { RuleErrors } from './rule-errors.js';

const PAGE = 200;

function aboutOf({ ruleCount, format, dialect, digest }: RuleSet): string {
  const form = format ? FORMATS[format].name : dialect && `${dialect} dialect`;
  return [counted(ruleCount, 'rule'), form, `digest ${digest.slice(0, 12)}`].filter(Boolean).join(' · ');
}

export function RuleSetView({ id: name }: { id: string }): VNode {
  const [offset, search] = [useSignal(0), useSignal('')];
  const set = useLoad(
    async (signal) => {
      const text = await afterTyping(search.value.trim(), signal);
      // One more than a page tells whether there is another.
      return api().getRuleSet(name, { offset: offset.value, limit: PAGE + 1, search: text, signal });
    },
    [offset.value, search.value],
  );
  const deletion = useAction();
  const { data } = set;
  const remove = (): Promise<void> => api().deleteRuleSet(name, { ifMatch: data?.etag }).catch(rereading(set));
  const extend = (): void => startRuleSet({ extends: [name], omit: { ids: [], tags: [] }, rules: [] });
  return (
    <>
      <PageHead title={name} about={data && aboutOf(data)} parent={['rulesets', 'Rule sets']}>
        {data && (
          <button class="primary" onClick={() => scanWith(name)}>
            Scan with it
          </button>
        )}
        {data && mayStore.value && <button onClick={extend}>Extend it</button>}
        {data && mayChange(data) && (
          <DeleteButton what="this rule set" action={deletion} remove={remove} list="rulesets" />
        )}
      </PageHead>
      <ErrorNotice error={deletion.error} />
      <Loaded from={set}>
        {(page) => (
          <Page set={page}>
            <Rules set={page} offset={offset} search={search} />
          </Page>
        )}
      </Loaded>
    </>
  );
}

function Page({ set, children }: RenderableProps<{ set: RuleSet }>): VNode {
  const { allow = [], extends: bases, omit, rejected, warnings } = set;
  const links = bases?.map((base) => (
    <a key={base} href={linkTo('rulesets', base)}>
      {base}
    </a>
  ));
  return (
    <>
      {links && (
        <Card title="Extends">
          <Terms
            as="facts"
            of={{
              'Has the rules of': <span class="row">{links}</span>,
              'Without the rules': visible(omit?.ids?.join(', ') ?? ''),
              'Without the tags': visible(omit?.tags?.join(', ') ?? ''),
            }}
          />
        </Card>
      )}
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
      {children}
      {allow.length > 0 && (
        <Card title="Allowlists for every rule">
          <pre>{JSON.stringify(allow, undefined, 2)}</pre>
        </Card>
      )}
    </>
  );
}

const SYNTAXES = ['regex', 'literal', 'hex', 'address', 'path'] as const;

function Rules({ set, offset, search }: { set: RuleSet; offset: Signal<number>; search: Signal<string> }): VNode {
  const { rules = [], extends: bases } = set;
  const shown = rules.slice(0, PAGE);
  const tools = (
    <div class="row" onInput={() => (offset.value = 0)}>
      <SearchField label="Filter the rules" text={search} />
      <Pager offset={offset} step={PAGE} shown={shown.length} hasMore={rules.length > PAGE} />
    </div>
  );
  return (
    <Card title={bases ? 'Its own rules' : 'Rules'} aside={tools}>
      {shown.length === 0 && (
        <Empty icon="search" title="No rule to show">
          {bases && `The rules of ${bases.join(', ')} are on their own pages.`}
        </Empty>
      )}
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
  const syntax = SYNTAXES.find((name) => rule[name] !== undefined) ?? 'path';
  return (
    <details>
      <summary>
        <b class="clip">{visible(rule.id)}</b>
        <SeverityLabel of={rule.severity} />
        <span class={rule.description ? 'clip muted' : 'clip muted mono'}>
          {visible(rule.description || `${rule.indicator ? 'indicator' : syntax}: ${rule[syntax] ?? ''}`)}
        </span>
      </summary>
      <Terms as="fields" of={Object.fromEntries(fields.map(([field, value]) => [field, fieldValue(value)]))} />
    </details>
  );
}
