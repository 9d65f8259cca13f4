import { useSignal } from '@preact/signals';
import type { RenderableProps, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { mayStore } from '../api.js';
import type { Run } from '../results/run.js';
import { Form } from '../ui/controls.js';
import { Icon } from '../ui/icon.js';
import { DraftError, type Draft } from './draft.js';
import { OptionsPicker } from './options-picker.js';
import { scanOf } from './request.js';
import { RulePicker } from './rule-picker.js';
import { startRuleSet } from './rule-set-draft.js';

type Props = RenderableProps<{ verb: string; draft: Draft; run: Run }>;

/** Rules, then `children`, then the button that starts `run`. */
export function ScanForm({ verb, draft, run, children }: Props): VNode {
  const missing = useSignal('');
  useEffect(() => void (missing.value = ''), draft.snapshot());
  const start = (): void => {
    try {
      run.start(scanOf(draft));
      missing.value = '';
    } catch (error) {
      if (!(error instanceof DraftError)) throw error;
      missing.value = error.message;
    }
  };
  const starter = useRef<HTMLButtonElement>(null);
  const stop = (): void => {
    run.stop();
    // The button that has the focus is about to go.
    starter.current?.focus();
  };
  const saveRule = (): void => startRuleSet({ rules: [draft.rules.rule.value] });
  return (
    <Form class="loose" label={verb} onSubmit={start}>
      <RulePicker draft={draft.rules} />
      {children}
      <OptionsPicker draft={draft.options} />
      <div class="stack tight">
        <div class="row">
          <button ref={starter} class="primary" title="Ctrl+Enter">
            <Icon name="search" />
            {verb}
          </button>
          {run.isRunning.value && (
            <button type="button" onClick={stop}>
              Stop
            </button>
          )}
          {mayStore.value && draft.rules.kind.value === 'typed' && draft.rules.pattern.value !== '' && (
            <button type="button" class="quiet" onClick={saveRule}>
              Save as a rule set
            </button>
          )}
        </div>
        <p class="field-error" aria-live="assertive">
          {missing.value}
        </p>
      </div>
    </Form>
  );
}
