import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { apiKey, isChangingKey, isLocked, unlock } from '../api.js';
import { boundTo, Field, Form } from '../ui/controls.js';
import { ErrorNotice } from '../ui/feedback.js';
import { Icon } from '../ui/icon.js';
import { useAction } from '../ui/requests.js';

export function KeyPrompt(): VNode {
  const key = useSignal('');
  const field = useRef<HTMLInputElement>(null);
  const action = useAction([key.value]);
  useEffect(() => field.current?.focus(), []);
  const whyLocked = apiKey.value === undefined ? 'This service needs a key' : 'Your key no longer works';
  return (
    <Form class="key-prompt" label="API key" onSubmit={() => action.run(() => unlock(key.value.trim()))}>
      <span class="emblem">
        <Icon name="key" />
      </span>
      <h1>{isLocked.value ? whyLocked : 'Use another key'}</h1>
      <p class="muted">The key stays in this tab until you close it, and goes only to this service.</p>
      <Field label="API key">
        {/* Without a `name`, no browser can put it in a URL. */}
        <input ref={field} type="password" required autocomplete="off" {...boundTo(key)} />
      </Field>
      <ErrorNotice error={action.error} />
      <button class="primary" aria-busy={action.isBusy}>
        Continue
      </button>
      {!isLocked.value && (
        <button type="button" onClick={() => (isChangingKey.value = false)}>
          Cancel
        </button>
      )}
    </Form>
  );
}
