/** A list of any length, of which only the rows in sight exist. */
import type { VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Hit } from '../../client/index.js';
import { visible } from '../format.js';
import { Badge } from '../ui/feedback.js';
import { SeverityLabel } from '../ui/severity.js';
import type { Run } from './run.js';

const ROW_PX = 40;
const ROWS_IN_SIGHT = 7;
const SPARE_ROWS = 8;
const MAX_MATCH_CHARS = 200;
const STEPS: Partial<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: ROWS_IN_SIGHT,
  PageUp: -ROWS_IN_SIGHT,
  End: Infinity,
  Home: -Infinity,
};

export function HitList({ run }: { run: Run }): VNode {
  const [hits, current] = [run.shown.value, run.currentIndex.value];
  const box = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const id = useId();

  const follow = (): void => setTopRow(Math.floor(box.current!.scrollTop / ROW_PX));
  useLayoutEffect(() => {
    const top = current * ROW_PX;
    box.current!.scrollTop = Math.max(top - (ROWS_IN_SIGHT - 1) * ROW_PX, Math.min(top, box.current!.scrollTop));
    follow();
  }, [run.current.value, current]);

  const first = Math.max(0, Math.min(topRow, hits.length - ROWS_IN_SIGHT) - SPARE_ROWS);
  const rows = hits.slice(first, first + ROWS_IN_SIGHT + 2 * SPARE_ROWS);
  return (
    <div
      ref={box}
      class="hits scroller"
      // Half a row shows that there are more.
      style={{ maxHeight: `${(ROWS_IN_SIGHT + 0.5) * ROW_PX}px` }}
      role="listbox"
      aria-label="Hits"
      aria-activedescendant={`${id}-${current}`}
      tabIndex={0}
      onScroll={follow}
      onKeyDown={(event) => {
        const step = STEPS[event.key];
        if (step === undefined) return;
        event.preventDefault();
        run.picked.value = hits[Math.max(0, Math.min(hits.length - 1, run.currentIndex.value + step))];
      }}
    >
      <div style={{ height: `${hits.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        {rows.map((hit, offset) => {
          const index = first + offset;
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              class="hit"
              style={{ height: `${ROW_PX}px` }}
              role="option"
              aria-selected={index === current}
              aria-posinset={index + 1}
              aria-setsize={hits.length}
              onClick={() => (run.picked.value = hit)}
            >
              <SeverityLabel of={hit.severity} />
              <span class="rule clip">{visible(hit.ruleId)}</span>
              <span class="found bar">
                {hit.field && <span class="key clip muted">{visible(hit.field)}</span>}
                <span class="match clip">{visible(matchOf(hit, run.isRevealed.value))}</span>
                {hit.decoded && <Badge tone="plain">{hit.decoded.layers[0]!}</Badge>}
              </span>
              <span class="place hint">
                <span class="clip">
                  <bdi dir="ltr">{visible(run.inputOf(hit))}</bdi>
                </span>
                :{hit.line}:{hit.column}
              </span>
            </div>
          );
        })}
      </div>
    </div>
  );
}

function matchOf({ text, preview, start, end }: Hit, isRevealed: boolean): string {
  if (start === end) return '(the whole file)';
  return isRevealed && text !== undefined ? text.slice(0, MAX_MATCH_CHARS) : `${preview}••••••`;
}
