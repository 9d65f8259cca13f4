/** Form controls. They are the browser's own underneath, and so work by keyboard. */
import { useSignal, type Signal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { Action } from './requests.js';

/** Ctrl+Enter or Cmd+Enter submits it from any field. */
export function Form(props: {
  class: string;
  label: string;
  onSubmit: () => void;
  children: ComponentChildren;
}): VNode {
  return (
    <form
      class={props.class}
      aria-label={props.label}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    >
      {props.children}
    </form>
  );
}

export function Field({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

/** The name of a rule set or a dataset. */
export function NameField({
  label = 'Name',
  name,
  example,
}: {
  label?: string;
  name: Signal<string>;
  example: string;
}): VNode {
  return (
    <Field label={label}>
      <input
        type="text"
        required
        pattern="[A-Za-z0-9_][A-Za-z0-9_.\-]*"
        title="Letters, digits, _, . and -"
        placeholder={example}
        autocomplete="off"
        spellcheck={false}
        value={name.value}
        onInput={(event) => (name.value = event.currentTarget.value)}
      />
    </Field>
  );
}

export function Check({ label, checked }: { label: string; checked: Signal<boolean> }): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked.value}
        onChange={(event) => (checked.value = event.currentTarget.checked)}
      />
      {label}
    </label>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: Signal<Value>;
  options: readonly (readonly [value: Value, label: string])[];
}

export function Segmented<Value extends string>({ label, value, options }: ChoiceProps<Value>): VNode {
  const name = useId();
  return (
    <div class="segmented" role="radiogroup" aria-label={label}>
      {options.map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={value.value === option} onChange={() => (value.value = option)} />
          {text}
        </label>
      ))}
    </div>
  );
}

export function Select<Value extends string>({ label, value, options }: ChoiceProps<Value>): VNode {
  return (
    <select
      aria-label={label}
      value={value.value}
      onChange={(event) => (value.value = event.currentTarget.value as Value)}
    >
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** Any number of `options`. */
export function Chips<Value extends string>({
  label,
  chosen,
  options,
}: {
  label: string;
  chosen: Signal<readonly Value[]>;
  options: readonly (readonly [value: Value, label: string, note?: string])[];
}): VNode {
  const toggle = (option: Value): void => {
    const others = chosen.value.filter((each) => each !== option);
    chosen.value = others.length < chosen.value.length ? others : [...others, option];
  };
  return (
    <div class="chips" role="group" aria-label={label}>
      {options.map(([option, text, note]) => (
        <label key={option}>
          <input type="checkbox" checked={chosen.value.includes(option)} onChange={() => toggle(option)} />
          <span class="clip">{text}</span>
          {note && <small>{note}</small>}
        </label>
      ))}
    </div>
  );
}

/** A form's main button, with a way to stop it while it works. */
export function Submit({ action, children }: { action: Action; children: string }): VNode {
  return (
    <div class="row">
      <button class="primary" aria-busy={action.isBusy}>
        {children}
      </button>
      {action.isBusy && (
        <button type="button" onClick={() => action.stop()}>
          Stop
        </button>
      )}
    </div>
  );
}

/** Asks once more, in place. */
export function DeleteButton({ what, onDelete }: { what: string; onDelete: () => void }): VNode {
  const isAsking = useSignal(false);
  const first = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (isAsking.value) first.current?.focus();
  }, [isAsking.value]);
  return (
    <div class="row" onKeyDown={({ key }) => key === 'Escape' && (isAsking.value = false)}>
      <button ref={first} onClick={() => (isAsking.value = !isAsking.value)}>
        {isAsking.value ? 'Keep' : 'Delete'}
      </button>
      {isAsking.value && (
        <button class="danger" onClick={onDelete}>
          Delete this {what}
        </button>
      )}
    </div>
  );
}
