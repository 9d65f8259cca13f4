import type { VNode } from 'preact';
import type { Hit } from '../../client/index.js';

export type Severity = NonNullable<Hit['severity']>;
/** The gravest first. */
export const SEVERITIES: readonly Severity[] = ['critical', 'high', 'medium', 'low', 'info'];

export function SeverityLabel({ of = 'unrated' }: { of: Severity | 'unrated' | undefined }): VNode {
  return <span class={`severity severity-${of}`}>{of}</span>;
}
