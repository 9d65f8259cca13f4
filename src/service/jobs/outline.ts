/** A job's outline is read with every listing, and in a cluster written with every commit, so it is kept small. */
import { mapInTurns } from '../../base/breathe.js';
import type { Compiled } from '../../rules/compile.js';
import { ownRuleAt, ownRuleCount } from '../../rules/listing.js';
import { withType, type JobInput, type JobOutline } from '../store/job-record.js';

const MAX_LISTED = 20;
const MAX_CHARS = 200;

const cut = (text: string): string => (text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS).toWellFormed()}…` : text);

/** `inline` has the rules that came with the job. */
export async function outlineOf(inputs: readonly JobInput[], inline: Compiled | undefined): Promise<JobOutline> {
  const listed = inputs
    .slice(0, MAX_LISTED)
    .map(withType)
    .map((input): JobOutline['inputs'][number] => {
      if (input.type === 'dataset') return { source: 'dataset', name: input.dataset.name };
      if (input.type === 'path') return { source: 'path', name: cut(input.path) };
      return input.type === 's3' ? { source: 's3', name: cut(input.s3) } : { source: 'upload', name: cut(input.name) };
    });
  return { inputs: listed, inputCount: inputs.length, ...(inline && (await rulesOf(inline))) };
}

async function rulesOf(inline: Compiled): Promise<Partial<JobOutline>> {
  const ruleCount = ownRuleCount(inline);
  const listed = [...Array(Math.min(ruleCount, MAX_LISTED)).keys()];
  // One at a time, since a rule can have megabytes.
  const rules = await mapInTurns(listed, 1, async (index) => {
    // Any other pattern is the matched text itself, which a job keeps only with `reveal`.
    const { id, regex } = ownRuleAt(inline, index);
    return { id: cut(id), ...(regex !== undefined && { regex: cut(regex) }) };
  });
  return { rules, ruleCount, ...(inline.own?.extends && { extends: [...new Set(inline.own.extends)] }) };
}
