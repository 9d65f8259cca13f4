/** What is shown in place of content, or beside it: notices, errors, and empty and loading states. */
import type { ComponentChildren, RenderableProps, VNode } from 'preact';
import { isFinal } from '../api.js';
import { count, visible } from '../format.js';
import { explain } from '../messages.js';
import { Icon, type IconName } from './icon.js';
import type { Loading } from './requests.js';

export type Tone = 'plain' | 'accent' | 'good' | 'warning' | 'bad';
const ICONS: Record<Tone, IconName> = {
  plain: 'info',
  accent: 'info',
  good: 'check',
  warning: 'warning',
  bad: 'error',
};
const MAX_LISTED = 100;

export function Notice({ tone, title, children }: RenderableProps<{ tone: Tone; title?: string | undefined }>): VNode {
  return (
    <div class={`notice tone-${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={ICONS[tone]} />
      <div>
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}

/** `title` says what did not happen, and the error says why. */
export function ErrorNotice({
  error,
  title,
  children,
}: RenderableProps<{ error: unknown; title?: string }>): VNode | null {
  if (error === undefined) return null;
  return (
    <Notice tone="bad" title={title}>
      <p>
        <Message text={explain(error)} />
      </p>
      {children}
    </Notice>
  );
}

/** The service's messages put code between backticks. */
export function Message({ text }: { text: string }): VNode {
  const parts = visible(text).split('`');
  if (parts.length % 2 === 0) return <>{visible(text)}</>;
  return <>{parts.map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>))}</>;
}

type EmptyProps = RenderableProps<{ icon: IconName; title: string; action?: ComponentChildren }>;

export function Empty({ icon, title, action, children }: EmptyProps): VNode {
  return (
    <div class="empty stack">
      <span class="emblem">
        <Icon name={icon} />
      </span>
      <strong>{title}</strong>
      {children && <p class="muted">{children}</p>}
      {action}
    </div>
  );
}

interface LoadedProps<Data> {
  from: Loading<Data>;
  children: (data: Data) => ComponentChildren;
}

export function Loaded<Data>({ from, children }: LoadedProps<Data>): VNode {
  const { data, error, reload } = from;
  if (data === undefined && error === undefined)
    return (
      <p class="loading row muted" role="status">
        <Icon name="spinner" /> Loading…
      </p>
    );
  return (
    <>
      <ErrorNotice error={error}>
        {!isFinal(error) && (
          <button type="button" onClick={reload}>
            Try again
          </button>
        )}
      </ErrorNotice>
      {data !== undefined && children(data)}
    </>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: string }): VNode {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

interface ShortListProps<Item> {
  label: string;
  items: readonly Item[];
  /** How many there are, if `items` are only the first. */
  total?: number | undefined;
  children: (item: Item, index: number) => ComponentChildren;
}

/** The first of what may be very many items. */
export function ShortList<Item>({ label, items, total = items.length, children }: ShortListProps<Item>): VNode | null {
  if (items.length === 0) return null;
  const more = total - Math.min(items.length, MAX_LISTED);
  return (
    <ul class="short-list scroller" aria-label={label} tabIndex={0}>
      {items.slice(0, MAX_LISTED).map((item, index) => (
        <li key={index}>{children(item, index)}</li>
      ))}
      {more > 0 && <li class="muted">and {count(more)} more</li>}
    </ul>
  );
}
