import type { VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { Hit } from '../../client/index.js';
import { count, visible } from '../format.js';
import { Marked, scrollToCurrent } from '../highlight/marked.js';
import { Terms } from '../ui/layout.js';
import { useLoad } from '../ui/requests.js';
import { excerptOfRevealed, excerptOfWindow, windowAround, type Excerpt } from './excerpt.js';
import { listsEveryMatch } from './findings.js';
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
    return { hit: wanted, window, source };
  }, [wanted]);
  const canMask = data !== undefined && data.source === source && listsEveryMatch(run.findings.value, data.hit.input);
  const excerpt = useMemo(() => {
    if (data?.window && (isRevealed || canMask)) return excerptOfWindow(data.window, data.hit, hits, isRevealed);
    return data && isRevealed ? excerptOfRevealed(data.hit) : undefined;
  }, [data, hits, isRevealed, canMask]);
  if (!data) return null;

  const { ruleId, ruleset, line, column, start, end, decoded, field, text, fingerprint, metadata = {} } = data.hit;
  const canReveal = source?.canRepeat === true || run.hasText.value;
  const notes = Object.entries(metadata).map(([name, value]) => [visible(name), visible(value)] as const);
  return (
    <section class="detail stack tight" aria-label="Current hit">
      <p>
        <strong>{visible(ruleId)}</strong>
        <span class="muted">
          {ruleset && ` of ${ruleset},`} in {visible(run.inputOf(data.hit))}, line {count(line)}, column {count(column)}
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
          'Same secret': data.hit.secretId && <SameSecret run={run} id={data.hit.secretId} />,
          Fingerprint: <p class="mono">{fingerprint}</p>,
        }}
      />
      {notes.length > 0 && <Terms as="facts" of={Object.fromEntries(notes)} />}
    </section>
  );
}

/** One secret in many places is one thing to revoke. */
function SameSecret({ run, id }: { run: Run; id: string }): VNode {
  const hits = run.hits.value;
  const total = useMemo(() => hits.filter(({ secretId }) => secretId === id).length, [hits, id]);
  const show = (): void => {
    run.picked.value = run.current.value;
    run.filter.clear();
    run.filter.text.value = id;
  };
  if (total < 2) return <>in no other listed hit</>;
  return (
    <button class="small" onClick={show}>
      Show its {count(total)} hits
    </button>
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
