/** What a job was given: its inputs and its rules. */
import type { VNode } from 'preact';
import type { Job } from '../../../client/index.js';
import { count, counted, visible } from '../../format.js';
import { suffixesOf } from '../../namesakes.js';
import { linkTo } from '../../route.js';
import { Badge, ShortList } from '../../ui/feedback.js';
import { Card } from '../../ui/layout.js';

const INLINE = '(inline)';
const MAX_BRIEF_CHARS = 24;
const SOURCES = { upload: 'upload', path: 'server path', s3: 'S3', dataset: 'dataset' };

export const namesIn = ({ outline }: Job): string[] => outline?.inputs.map(({ name }) => name) ?? [];
const setsOf = ({ ruleset, outline }: Job): string[] =>
  ruleset === INLINE ? (outline?.extends ?? []) : ruleset.split(',');

export function inputsInBrief(job: Job): string {
  const [first] = namesIn(job);
  if (first === undefined) return '–';
  const others = job.outline!.inputCount - 1;
  const name = visible(first.length > MAX_BRIEF_CHARS ? `…${first.slice(-MAX_BRIEF_CHARS)}` : first);
  return others > 0 ? `${name} and ${count(others)} more` : name;
}

export function rulesInBrief(job: Job): string {
  const own = job.outline?.ruleCount;
  return [...setsOf(job), ...(own ? [counted(own, 'rule')] : [])].join(', ') || 'its own';
}

export function Outline({ job }: { job: Job }): VNode {
  const { inputs = [], inputCount, rules = [], ruleCount } = job.outline ?? {};
  const suffixes = suffixesOf(namesIn(job));
  const unknown = <p class="muted">The release that took this job kept no list.</p>;
  return (
    <div class="tiles">
      <Card title="Inputs">
        {!job.outline && unknown}
        <ShortList label="The job's inputs" items={inputs} total={inputCount}>
          {({ source, name }, index) => (
            <>
              <Badge tone="plain">{SOURCES[source]}</Badge> {visible(name)}
              {suffixes[index]}
            </>
          )}
        </ShortList>
      </Card>
      <Card title="Rules">
        {!job.outline && job.ruleset === INLINE && unknown}
        <ShortList label="The job's rule sets" items={setsOf(job)}>
          {(name) => (
            <>
              <Badge tone="plain">rule set</Badge> <a href={linkTo('rulesets', name)}>{name}</a>
            </>
          )}
        </ShortList>
        <ShortList label="The job's own rules" items={rules} total={ruleCount}>
          {({ id, regex }) => (
            <>
              <b>{visible(id)}</b>{' '}
              {regex === undefined ? <span class="muted">Its text is not kept.</span> : <code>{visible(regex)}</code>}
            </>
          )}
        </ShortList>
      </Card>
    </div>
  );
}
