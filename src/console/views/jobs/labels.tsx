/** A job's labels, which are typed as `name=value` with commas between. */
import type { VNode } from 'preact';
import type { Job } from '../../../client/index.js';
import { visible } from '../../format.js';
import { DraftError } from '../../forms/draft.js';
import { Badge } from '../../ui/feedback.js';

const LABEL = /^[A-Za-z\d][\w./-]{0,127}(?:=\P{Cc}{0,256})?$/u;
export const LABEL_ADVICE = 'Write labels as name=value, with commas between. A name has letters, digits and _ . / -';

/** Gives nothing if one of them is not valid. */
export function labelsIn(text: string): string[] | undefined {
  const labels = text.split(',').flatMap((label) => label.trim().replace(/^([^=]*?)\s*=\s*/, '$1=') || []);
  return labels.every((label) => LABEL.test(label)) ? labels : undefined;
}

export function readLabels(text: string): Record<string, string> {
  const pairs = labelsIn(text)?.map((label) => label.split(/=(.*)/));
  if (!pairs) throw new DraftError(LABEL_ADVICE);
  const labels = Object.fromEntries(pairs.map(([name, value = '']) => [name!, value]));
  if (Object.keys(labels).length < pairs.length) throw new DraftError('Two labels have the same name.');
  return labels;
}

export function Labels({ of: { labels = {} } }: { of: Job }): VNode {
  return (
    <span class="row labels">
      {Object.entries(labels).map(([name, value]) => (
        <Badge key={name} tone="accent">
          {visible(value ? `${name}=${value}` : name)}
        </Badge>
      ))}
    </span>
  );
}
