import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect, useId } from 'preact/hooks';
import { ApiError, type Rule, type RuleError } from '../../client/index.js';
import { api } from '../api.js';
import { count } from '../format.js';
import { MarkedEditor } from '../highlight/marked.js';
import { errorSegments } from '../highlight/segments.js';
import { Check, Chips, Segmented, Select } from '../ui/controls.js';
import { Loaded, Message } from '../ui/feedback.js';
import { Heading } from '../ui/layout.js';
import { afterTyping, useLoad, useWhileShown } from '../ui/requests.js';
import type { MatchFlags, RuleDraft } from './draft.js';

const EXAMPLES = { regex: 'tok_[a-z0-9]{8}', literal: 'BEGIN PRIVATE KEY', hex: '4d 5a ?? 00' };

export function RulePicker({ draft }: { draft: RuleDraft }): VNode {
  return (
    <div class="stack">
      <Heading title="Rules">
        <Segmented label="Rules" value={draft.kind} options={{ sets: 'Rule sets', typed: 'Type a rule' }} />
      </Heading>
      {draft.kind.value === 'sets' ? <SetChips draft={draft} /> : <TypedRule draft={draft} />}
    </div>
  );
}

function SetChips({ draft: { sets } }: { draft: RuleDraft }): VNode {
  const list = useLoad((signal) => api().listRuleSets({ signal }));
  useEffect(() => {
    // A set that has been deleted has no chip to turn it off with.
    const known = list.data?.rulesets.map(({ name }) => name);
    if (known) sets.value = sets.value.filter((name) => known.includes(name));
  }, [list.data]);
  return (
    <Loaded from={list}>
      {({ rulesets }) => (
        <Chips
          label="Rule sets"
          chosen={sets}
          options={rulesets.map(({ name, ruleCount }) => [name, name, count(ruleCount)])}
        />
      )}
    </Loaded>
  );
}

function TypedRule({ draft }: { draft: RuleDraft }): VNode {
  const [rule, pattern] = [draft.rule.value, draft.pattern.value];
  const verdict = useSignal<{ rule: Rule; error: RuleError | undefined } | undefined>(undefined);
  useWhileShown(
    async (signal) => {
      if (pattern === '') return;
      await afterTyping(pattern, signal);
      try {
        await api().scan({ rules: [rule], inputs: [{ text: '' }] }, { signal });
      } catch (error) {
        // Any other failure is reported by the scan itself.
        if (error instanceof ApiError) verdict.value = { rule, error: error.errors[0] };
      }
    },
    [rule],
  );

  const error = verdict.value?.rule === rule ? verdict.value.error : undefined;
  const errorId = useId();
  return (
    <div class="stack tight">
      <div class="typed-rule">
        <Select label="Syntax" value={draft.syntax} options={{ regex: 'Regex', literal: 'Literal', hex: 'Hex' }} />
        <MarkedEditor
          label="Pattern"
          placeholder={EXAMPLES[draft.syntax.value]}
          text={draft.pattern}
          segments={error && errorSegments(pattern, error.offset)}
          errorId={error && errorId}
          isOneLine
        />
      </div>
      <p id={errorId} class="field-error" aria-live="polite">
        {error && <Message text={`At byte ${error.offset}: ${error.message}`} />}
      </p>
      <FlagChecks flags={draft.flags} />
    </div>
  );
}

export function FlagChecks({ flags }: { flags: MatchFlags }): VNode {
  return (
    <div class="row loose">
      <Check label="Ignore case" checked={flags.caseInsensitive} />
      <Check label="Whole word" checked={flags.wholeWord} />
      <Check label="Raw bytes" checked={flags.bytes} />
    </div>
  );
}
