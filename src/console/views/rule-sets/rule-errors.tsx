import type { VNode } from 'preact';
import type { RuleError } from '../../../client/index.js';
import { visible } from '../../format.js';
import { Marked } from '../../highlight/marked.js';
import { errorPieces } from '../../highlight/pieces.js';
import { Message, ShortList } from '../../ui/feedback.js';
import type { PatternFinder } from './patterns.js';

export function RuleErrors({
  errors,
  patternOf,
}: {
  errors: readonly RuleError[];
  patternOf?: PatternFinder | undefined;
}): VNode {
  return (
    <ShortList label="Invalid rules" items={errors}>
      {(error) => {
        const pattern = patternOf?.(error);
        return (
          <>
            <b>{visible(error.ruleId)}</b>, at byte {error.offset}: <Message text={error.message} />
            {pattern !== undefined && (
              <pre>
                <Marked pieces={errorPieces(pattern, error.offset)} />
              </pre>
            )}
          </>
        );
      }}
    </ShortList>
  );
}
