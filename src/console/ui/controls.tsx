/** Form controls. They are the browser's own underneath, and so work by keyboard. */
import { useSignal, type Signal } from '@preact/signals';
import type { ComponentChildren, RenderableProps, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { isAdmin } from '../api.js';
import { goTo, route, type ViewName } from '../route.js';
import type { Action } from './requests.js';

const NAME = '\\w[\\w.\\-]{0,127}';
const MAX_SEARCH = 1000;

/** The props that tie a text field to a signal. */
export function boundTo(text: Signal<string>): {
  value: string;
  onInput(event: { currentTarget: { value: string } }): void;
} {
  return { value: text.value, onInput: (event) => (text.value = event.currentTarget.value) };
}

/** A card that Ctrl+Enter or Cmd+Enter submits from any field. */
export function Form(props: RenderableProps<{ class?: string; label: string; onSubmit: () => void }>): VNode {
  return (
    <form
      class={`card stack ${props.class ?? ''}`}
      aria-label={props.label}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
      // The browser says what is wrong with a field only if it is in sight.
      onInvalidCapture={({ target }) => (target as Element).closest('details')?.setAttribute('open', '')}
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
    <label class="field stack">
      <span>{label}</span>
      {children}
    </label>
  );
}

/** The name of a rule set or a dataset. An admin may put a scope before it. */
export function NameField({ name, example }: { name: Signal<string>; example: string }): VNode {
  return (
    <Field label="Name">
      <input
        type="text"
        required
        pattern={isAdmin.value ? `(${NAME}:)?${NAME}` : NAME}
        title="Up to 128 letters, digits, _, . and -"
        placeholder={example}
        autocomplete="off"
        spellcheck={false}
        {...boundTo(name)}
      />
    </Field>
  );
}

export function SearchField({ label, text }: { label: string; text: Signal<string> }): VNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={MAX_SEARCH}
      spellcheck={false}
      {...boundTo(text)}
    />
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
  /** Each value's label, in order. */
  options: Partial<Record<Value, string>> | ReadonlyMap<Value, string>;
}

const entriesOf = <Value extends string>(options: ChoiceProps<Value>['options']): [Value, string][] =>
  (options instanceof Map ? [...options] : Object.entries(options)) as [Value, string][];

export function Segmented<Value extends string>({ label, value, options }: ChoiceProps<Value>): VNode {
  const name = useId();
  return (
    <div class="segmented" role="radiogroup" aria-label={label}>
      {entriesOf(options).map(([option, text]) => (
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
      {entriesOf(options).map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface ChipsProps<Value> {
  label: string;
  chosen: Signal<readonly Value[]>;
  options: readonly (readonly [value: Value, label: string, note?: string])[];
}

/** Any number of `options`. */
export function Chips<Value extends string>({ label, chosen, options }: ChipsProps<Value>): VNode {
  const toggle = (option: Value): void => {
    const others = chosen.value.filter((each) => each !== option);
    chosen.value = others.length < chosen.value.length ? others : [...others, option];
  };
  return (
    <div class="chips row" role="group" aria-label={label}>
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

interface DeleteProps {
  label?: string;
  /** Such as "this job". */
  what: string;
  action: Action;
  remove: () => Promise<unknown>;
  /** Where to go afterwards. */
  list?: ViewName;
}

/** Asks once more, in place. The second click of a double click is no answer. */
export function DeleteButton({ label = 'Delete', what, action, remove, list }: DeleteProps): VNode {
  const isAsking = useSignal(false);
  const keep = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (isAsking.value) keep.current?.focus();
  }, [isAsking.value]);
  const confirm = (): void =>
    action.run(async () => {
      const place = route.value;
      isAsking.value = false;
      await remove();
      if (list && route.value === place) goTo(list);
    });
  return (
    <div class="row delete" onKeyDown={({ key }) => key === 'Escape' && (isAsking.value = false)}>
      {isAsking.value && (
        <button class="danger" onClick={({ detail }) => detail < 2 && confirm()}>
          Delete {what}
        </button>
      )}
      <button ref={keep} aria-busy={action.isBusy} onClick={() => (isAsking.value = !isAsking.value)}>
        {isAsking.value ? 'Keep' : label}
      </button>
    </div>
  );
}
