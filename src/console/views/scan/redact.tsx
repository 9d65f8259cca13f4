import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { size, visible } from '../../format.js';
import { DraftError, type Draft } from '../../forms/draft.js';
import { save } from '../../results/downloads.js';
import { boundTo, Field, Form, Segmented } from '../../ui/controls.js';
import { ErrorNotice } from '../../ui/feedback.js';
import { Heading } from '../../ui/layout.js';
import { isSame, useAction, type Snapshot } from '../../ui/requests.js';
import { fileNameOf, redact, type Redacted } from './redacting.js';

const REPLACEMENTS = { label: 'Label', mask: 'Mask', remove: 'Remove', token: 'Token' };

// These outlive the view, as its draft does.
const replace = signal<keyof typeof REPLACEMENTS>('label');
const [keepLast, key] = [signal(''), signal('')];
const result = signal<{ asked: Snapshot; inputs: readonly Redacted[] } | undefined>(undefined);

/** Redacts the content of `draft` with its rules. */
export function RedactForm({ draft }: { draft: Draft }): VNode {
  const asked = [...draft.snapshot(), replace.value, keepLast.value, key.value];
  const action = useAction(asked);
  // A copy of other content, or by other rules, must not pass for this one's.
  const inputs = result.value && isSame(result.value.asked, asked) ? result.value.inputs : [];
  const start = (): void =>
    action.run(async (signal) => {
      result.value = undefined;
      const replacing = {
        replace: replace.value,
        ...(replace.value === 'mask' && { keepLast: Number(keepLast.value) }),
        ...(replace.value === 'token' && key.value !== '' && { key: key.value }),
      };
      const redacted = await redact(draft, replacing, signal);
      if (redacted.length === 0) throw new DraftError('There is no file to redact.');
      result.value = { asked, inputs: redacted };
    });
  return (
    <Form label="Redact" onSubmit={start}>
      <Heading title="Redact" />
      <p class="muted">Get the content above back with what its rules find taken out.</p>
      <div class="row">
        <Segmented label="Replace with" value={replace} options={REPLACEMENTS} />
        <button aria-busy={action.isBusy}>Redact</button>
        {action.isBusy && (
          <button type="button" onClick={() => action.stop()}>
            Stop
          </button>
        )}
      </div>
      {replace.value === 'mask' && (
        <Field label="Characters to keep at the end">
          <input type="number" min={0} max={64} placeholder="0" {...boundTo(keepLast)} />
        </Field>
      )}
      {replace.value === 'token' && (
        <Field label="Key for the tokens">
          <input type="password" autocomplete="off" placeholder="The server's, if it has one" {...boundTo(key)} />
        </Field>
      )}
      <ErrorNotice error={action.error} />
      {inputs.map((input, index) => (
        <div key={index} class="stack tight">
          {input.text !== undefined && (
            <textarea aria-label="Redacted text" readOnly rows={10} spellcheck={false} value={input.text} />
          )}
          <div class="row">
            <button type="button" class="small" onClick={() => save(input.content, fileNameOf(input))}>
              Save {visible(fileNameOf(input))}
            </button>
            <span class="muted">{size(input.content.size)}</span>
          </div>
        </div>
      ))}
    </Form>
  );
}
