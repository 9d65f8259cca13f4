import type { VNode } from 'preact';
import type { Job, Summary } from '../../../client/index.js';
import { Badge, type Tone } from '../../ui/feedback.js';

const TONES: Record<Job['state'] | Summary['status'], Tone> = {
  queued: 'plain',
  running: 'accent',
  done: 'plain',
  complete: 'plain',
  partial: 'warning',
  cancelled: 'warning',
  failed: 'bad',
};

export const POLL_MS = 1000;
export const shortId = (id: string): string => id.slice(0, 8);

/** A job that is done shows how it ended. Only a clean one is green. */
export function JobState({ job }: { job: Job }): VNode {
  const state = job.summary?.status ?? job.state;
  return <Badge tone={state === 'complete' && job.progress.hits === 0 ? 'good' : TONES[state]}>{state}</Badge>;
}
