import type { VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { Hit } from '../../client/index.js';
import { count, visible } from '../format.js';
import { Marked, scrollToCurrent } from '../highlight/marked.js';
import { Terms } from '../ui/layout.js';
import { useLoad } from '../ui/requests.js';
import { excerptOfRevealed, excerptOfWindow, windowAround, type Excerpt } from './excerpt.js';
import type { Run } from './run.js';

const MAX_DECODED_CHARS = 2048;

/** The current hit in its lines. */
export function HitDetail({ run, hit: wanted }: { run: Run; hit: Hit }): VNode | null {
  const [source, hits, isRevealed] = [run.source.value, run.hits.value, run.isRevealed.value];
  // The hit before stays in sight until this one's lines are read.
  const { data } = useLoad(async () => {
    const file = source?.fileOf?.(wanted);
    // A file that has changed since the scan cannot be read.
    const window = file && (await windowAround(file, wanted).catch(() => undefined));
    return { hit: wanted, window };
  }, [wanted]);
  // The page cannot mask a hit that it was not told of.
  const hasUnlisted = run.dropped.value > 0 || (run.ending.value?.summary?.truncatedRules.length ?? 0) > 0;
  const excerpt = useMemo(() => {
    if (data?.window && (isRevealed || !hasUnlisted)) return excerptOfWindow(data.window, data.hit, hits, isRevealed);
    return data && isRevealed ? excerptOfRevealed(data.hit) : undefined;
  }, [data, hits, isRevealed, hasUnlisted]);
  if (!data) return null;

  const { ruleId, ruleset, input, line, column, start, end, decoded, field, text, fingerprint } = data.hit;
  const canReveal = source?.canRepeat === true || run.hasText.value;
  return (
    <section class="detail stack tight" aria-label="Current hit">
      <p>
        <strong>{visible(ruleId)}</strong>
        <span class="muted">
          {ruleset && ` of ${ruleset},`} in {visible(input)}, line {count(line)}, column {count(column)}
        </span>
      </p>
      {excerpt ? (
        <Lines excerpt={excerpt} />
      ) : (
        <p class="scroller excerpt muted absent">
          {canReveal ? 'Reveal the matches to see this line.' : 'This job kept no matched text.'}
        </p>
      )}
      <Terms
        as="facts"
        of={{
          Bytes: `${count(start)} to ${count(end)}`,
          Field: field && visible(field),
          Inside: decoded?.layers.join(', then '),
          Decoded: decoded && isRevealed && text && <p class="mono">{visible(text.slice(0, MAX_DECODED_CHARS))}</p>,
          Fingerprint: <p class="mono">{fingerprint}</p>,
        }}
      />
    </section>
  );
}

function Lines({ excerpt }: { excerpt: Excerpt }): VNode {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => scrollToCurrent(box.current), [excerpt]);
  return (
    <div ref={box} class="scroller excerpt" role="group" aria-label="Its lines" tabIndex={0}>
      {excerpt.lines.map((segments, index) => (
        <div key={index} class="line" data-number={excerpt.firstLine + index}>
          <span>
            <Marked segments={segments} />
          </span>
        </div>
      ))}
    </div>
  );
}
