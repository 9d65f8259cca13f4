/** A rule set's errors, each with its pattern marked at the fault. */
import type { VNode } from 'preact';
import { parse as parseToml } from 'smol-toml';
import type { RuleError } from '../../../client/index.js';
import { visible } from '../../format.js';
import type { RuleFormat } from '../../forms/rule-set-draft.js';
import { Marked } from '../../highlight/marked.js';
import { errorSegments } from '../../highlight/segments.js';
import { reworded } from '../../messages.js';
import { Message, ShortList } from '../../ui/feedback.js';

/** The `ruleId` of a fault that is no one rule's. */
const WHOLE_FILE = '(file)';

export function RuleErrors({ errors, patternOf }: { errors: RuleError[]; patternOf?: PatternFinder }): VNode {
  return (
    <ShortList label="Invalid rules" items={errors}>
      {(error) => {
        const pattern = patternOf?.(error);
        return (
          <>
            {error.ruleId !== WHOLE_FILE && (
              <>
                <b>{visible(error.ruleId)}</b>
                {(error.offset > 0 || pattern !== undefined) && `, at byte ${error.offset}`}:{' '}
              </>
            )}
            <Message text={reworded(error.message)} />
            {pattern !== undefined && (
              <pre>
                <Marked segments={errorSegments(pattern, error.offset)} />
              </pre>
            )}
          </>
        );
      }}
    </ShortList>
  );
}

export type PatternFinder = (error: RuleError) => string | undefined;

const fieldOf = (value: unknown, name: string): unknown =>
  (value as Record<string, unknown> | null | undefined)?.[name];

/** Finds, in what was uploaded, the pattern that an error's offset counts into. */
export function patternsIn(text: string, format: RuleFormat): PatternFinder {
  if (format !== 'json' && format !== 'gitleaks') {
    const lines = text.split(/\r?\n/);
    return ({ ruleId }) => (format === 'regexes' ? lines[Number(ruleId.slice('line-'.length)) - 1] : undefined);
  }
  const rules = rulesIn(text, format === 'json' ? JSON.parse : parseToml);
  return ({ ruleId, message }) => {
    const [rule, twin] = rules.filter((each) => fieldOf(each, 'id') === ruleId);
    if (twin !== undefined) return undefined;
    // A fault outside the main pattern starts with its place, such as "in `allow/0/paths/1`".
    const place = message.startsWith('in `') ? message.split('`')[1]!.split('/') : undefined;
    const pattern = place ? place.reduce(fieldOf, rule) : (fieldOf(rule, 'regex') ?? fieldOf(rule, 'hex'));
    return typeof pattern === 'string' ? pattern : undefined;
  };
}

function rulesIn(text: string, parse: (text: string) => unknown): unknown[] {
  try {
    const rules = fieldOf(parse(text), 'rules');
    return Array.isArray(rules) ? rules : [];
  } catch {
    // The service also reads UTF-16. Its errors are then listed without their patterns.
    return [];
  }
}
