/** Errors in words for someone at the page. The service writes its own for someone who makes requests. */
import { ApiError, ConnectionError, IncompleteStreamError } from '../client/index.js';

const OWN_WORDS: Partial<Record<string, string>> = {
  forbidden: 'This key may not do that. It needs an admin key.',
  internal: 'The service failed. The cause is in its log.',
  job_not_found: 'There is no such job. It was deleted, or has expired.',
  precondition_failed: 'Someone has changed it since this page read it. Look at it again first.',
};

const REWORDINGS: readonly (readonly [RegExp, (match: string, part: string) => string])[] = [
  [/: create it with PUT \S+\.$/, () => '.'],
  [/store it with PUT \/v1\/rulesets\/(\w+)\?format=\w+/, (_, name) => `save it here as the rule set "${name}"`],
  [/: send the bytes to POST .*$/, () => '. A file that is redacted with a rule set has no such limit.'],
  [/^body\/inputs\/(\d+)\S*/, (_, index) => `Input ${Number(index) + 1}`],
  [/^body\/rules\S*/, () => 'The rule'],
  [/^(?:body|query|params)\/(?:\w+\/)*(\w+)/, (_, field) => `The value of \`${field}\``],
  [/is not under a --root/, () => 'is outside the folders that the server may read, which `--root` names'],
  [/an `s3` like/, () => 'an address like'],
];

export const reworded = (message: string): string =>
  REWORDINGS.reduce((text, [pattern, replace]) => text.replace(pattern, replace), message);

/** Whole sentences, which need no title. */
export function explain(error: unknown): string {
  if (error instanceof ApiError) {
    const { title, detail } = error.problem;
    // The detail sends a program to `errors`, which the page lists itself.
    if (error.errors.length > 0) return `${title}.`;
    if (error.code.startsWith('http_')) return `A proxy before the service answered "${title}".`;
    return OWN_WORDS[error.code] ?? reworded(detail);
  }
  if (error instanceof IncompleteStreamError) return 'The connection broke: the answer ended before its summary.';
  if (error instanceof ConnectionError)
    return 'The service cannot be reached. Check that it is running, and try again.';
  return error instanceof Error ? error.message : String(error);
}
