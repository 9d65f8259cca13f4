/** How a scan stands. Only one that is complete and has no hits is green. */
import type { VNode } from 'preact';
import { ApiError, type Summary } from '../../client/index.js';
import { count, counted, duration, size, visible } from '../format.js';
import { explain } from '../messages.js';
import { Badge, Message, ShortList, type Tone } from '../ui/feedback.js';
import { Icon, type IconName } from '../ui/icon.js';
import type { Ending } from './findings.js';
import type { Run } from './run.js';

type State = Summary['status'] | 'queued' | 'running' | 'clean' | 'empty';
const LOOKS: Record<State, { tone: Tone; icon: IconName; title: (hits: string) => string }> = {
  queued: { tone: 'plain', icon: 'clock', title: () => 'Waiting for its turn…' },
  running: { tone: 'plain', icon: 'spinner', title: () => 'Scanning…' },
  clean: { tone: 'good', icon: 'check', title: () => 'Clean: no hits' },
  empty: { tone: 'warning', icon: 'warning', title: () => 'Nothing was scanned' },
  complete: { tone: 'accent', icon: 'target', title: (hits) => hits },
  partial: { tone: 'warning', icon: 'warning', title: (hits) => `Partial scan: ${hits}` },
  failed: { tone: 'bad', icon: 'error', title: () => 'The scan failed' },
  cancelled: { tone: 'warning', icon: 'stopped', title: () => 'The scan was stopped' },
};
const MAX_NAMED_RULES = 10;

export function Outcome({ run, isQueued }: { run: Run; isQueued: boolean }): VNode {
  const ending = run.ending.value;
  const summary = ending?.summary;
  const found = summary?.hits ?? run.hits.value.length + run.dropped.value;
  const state = isQueued && !ending ? 'queued' : stateOf(ending, found);
  const { tone, icon, title } = LOOKS[state];
  const isOutdated = run.source.value?.isOutdated?.() ?? false;
  return (
    <div class={`notice outcome tone-${isOutdated && state === 'clean' ? 'plain' : tone}`} data-state={state}>
      <Icon name={icon} />
      <div class="stack tight">
        {/* The running count stays out of the live region, which would read it out several times a second. */}
        <div role="status">
          <strong>{title(counted(found, 'hit'))}</strong>
          {ending && (
            <p>
              <Message text={accountOf(ending, found)} />
            </p>
          )}
          {summary && <p class="muted">{figuresOf(summary)}</p>}
        </div>
        {isOutdated && (
          <p>
            <b>The rules, content or options have changed since this scan.</b>
          </p>
        )}
        {state === 'running' && <p>{counted(found, 'hit')} so far</p>}
        <ShortList label="Not fully scanned" items={run.skips.value}>
          {({ input, code, message }) => (
            <>
              <Badge tone="warning">{code}</Badge> <b>{visible(input)}</b> <Message text={message} />
            </>
          )}
        </ShortList>
      </div>
    </div>
  );
}

function stateOf(ending: Ending | undefined, found: number): State {
  if (ending?.status !== 'complete' || found > 0) return ending?.status ?? 'running';
  return ending.summary?.inputs === 0 ? 'empty' : 'clean';
}

function accountOf({ status, summary, error }: Ending, found: number): string {
  const soFar =
    found > 0
      ? `It had found ${counted(found, 'hit')}, and there may be more.`
      : 'The content is not known to be clean.';
  if (status === 'complete')
    return summary?.inputs === 0
      ? "No file was there or was selected, or the rules' allowlists left each one out."
      : 'Complete: nothing was skipped.';
  if (status === 'cancelled') return soFar;
  if (status === 'failed') {
    const ruleError = error instanceof ApiError ? error.errors[0] : undefined;
    if (ruleError) return `The rule is not valid: ${ruleError.message}.`;
    return `${explain(error)} ${soFar}`;
  }
  const { skipped = [], truncatedRules: capped = [] } = summary ?? {};
  const named = capped.slice(0, MAX_NAMED_RULES).join(', ') + (capped.length > MAX_NAMED_RULES ? ' and others' : '');
  const reasons = [
    skipped.length > 0 && 'Some content was not fully scanned, so there may be more.',
    capped.length > 0 && `A cap left out hits of ${named}.`,
  ];
  return reasons.filter(Boolean).join(' ');
}

function figuresOf({ inputs, bytes, suppressed, unfollowedLinks, telemetry: { ms, backend } }: Summary): string {
  const place = backend === 'mixed' ? 'GPU and CPU' : backend.toUpperCase();
  const figures = [counted(inputs, 'input'), size(bytes), `${duration(ms)} on the ${place}`];
  if (suppressed > 0) figures.push(`${count(suppressed)} suppressed`);
  if (unfollowedLinks) figures.push(`${counted(unfollowedLinks, 'link')} not followed`);
  return figures.join(' · ');
}
