/** The parts that pages are made of. */
import type { Signal } from '@preact/signals';
import type { ComponentChildren, RenderableProps, VNode } from 'preact';
import { count, percent } from '../format.js';
import { linkTo, type ViewName } from '../route.js';

interface HeadProps {
  title: string;
  about?: ComponentChildren;
  /** The list that this page is an item of. */
  parent?: readonly [view: ViewName, title: string];
  children?: ComponentChildren;
}

export function PageHead({ title, about, parent, children }: HeadProps): VNode {
  return (
    <div class="page-head row spread">
      <div>
        {parent && (
          <a class="back" href={linkTo(parent[0])}>
            <span aria-hidden="true">← </span>
            {parent[1]}
          </a>
        )}
        <h1>{title}</h1>
        {about && <p class="muted">{about}</p>}
      </div>
      <div class="row">{children}</div>
    </div>
  );
}

export function Card({ title, aside, children }: RenderableProps<{ title: string; aside?: ComponentChildren }>): VNode {
  return (
    <section class="card stack" aria-label={title}>
      <Heading title={title}>{aside}</Heading>
      {children}
    </section>
  );
}

export function Heading({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="row spread">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Names and values, as a row of large figures, a line of small ones, or a table. One without a value is left out. */
export function Terms({ as, of }: { as: 'stats' | 'facts' | 'fields'; of: Record<string, ComponentChildren> }): VNode {
  const terms = Object.entries(of).filter(([, value]) => value);
  return (
    <dl class={as}>
      {terms.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Meter({ label, part, whole }: { label: string; part: number; whole: number }): VNode {
  const share = whole > 0 ? Math.min(1, part / whole) : 0;
  return (
    <span class="meter" role="meter" aria-label={label} aria-valuenow={Math.round(share * 100)}>
      <span class="track">
        <span style={{ width: `${share * 100}%` }} />
      </span>
      {percent(share)}
    </span>
  );
}

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ComponentChildren;
  readonly isNumber?: boolean;
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  keyOf?: (row: Row) => string;
  columns: readonly Column<Row>[];
}

/** In a narrow window each row becomes a block, whose cells carry their column's title. */
export function Table<Row>({ label, rows, keyOf, columns }: TableProps<Row>): VNode {
  const classOf = ({ isNumber }: Column<Row>): string | undefined => (isNumber ? 'number' : undefined);
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" class={classOf(column)}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map((column) => (
                <td key={column.title} class={classOf(column)} data-title={column.title}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagerProps {
  offset: Signal<number>;
  step: number;
  shown: number;
  hasMore: boolean;
}

export function Pager({ offset, step, shown, hasMore }: PagerProps): VNode | null {
  const first = offset.value;
  if (first === 0 && !hasMore) return null;
  // `disabled` would take the focus away from a button that has just reached the end.
  return (
    <div class="row">
      <span class="muted" role="status">
        {shown > 0 && `${count(first + 1)} to ${count(first + shown)}`}
      </span>
      <button aria-disabled={first === 0} onClick={() => (offset.value = Math.max(0, first - step))}>
        Previous
      </button>
      <button aria-disabled={!hasMore} onClick={() => hasMore && (offset.value = first + step)}>
        Next
      </button>
    </div>
  );
}
