import type { VNode } from 'preact';
import type { RuleError } from '../../../client/index.js';
import { visible } from '../../format.js';
import { Marked } from '../../highlight/marked.js';
import { errorSegments } from '../../highlight/segments.js';
import { Message, ShortList } from '../../ui/feedback.js';
import type { PatternFinder } from './patterns.js';

export function RuleErrors({ errors, patternOf }: { errors: RuleError[]; patternOf?: PatternFinder }): VNode {
  return (
    <ShortList label="Invalid rules" items={errors}>
      {(error) => {
        const pattern = patternOf?.(error);
        return (
          <>
            <b>{visible(error.ruleId)}</b>, at byte {error.offset}: <Message text={error.message} />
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
