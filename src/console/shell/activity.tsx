import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { AnySubmission } from '../forms/submission.js';
import { linkTo, route } from '../route.js';
import { ErrorNotice, Notice } from '../ui/feedback.js';

/** Says in any view how a form's upload is going, and how it ended. */
export function Activity({ of: submission }: { of: AnySubmission }): VNode | null {
  const { view, action, isInSight, isNews, question } = submission;
  const [subject, stored] = [submission.subject.value, submission.stored.value];
  const isSeen = stored === undefined ? isInSight : route.value.view === view && route.value.item === stored;
  useEffect(() => {
    if (isSeen) isNews.value = false;
  }, [isSeen]);
  if (isSeen || !(action.isBusy || isNews.value)) return null;

  const ways = (
    <div class="row activity">
      <a href={linkTo(view, stored)}>{stored === undefined ? 'Back to the form' : 'Open it'}</a>
      {!action.isBusy && (
        <button class="quiet small" onClick={() => (isNews.value = false)}>
          Dismiss
        </button>
      )}
    </div>
  );
  if (action.isBusy)
    return (
      <Notice tone="accent" title={`${subject} is being sent…`}>
        {ways}
      </Notice>
    );
  if (stored !== undefined)
    return (
      <Notice tone="accent" title={`${subject} is stored`}>
        {ways}
      </Notice>
    );
  if (question)
    return (
      <Notice tone="warning" title={question.title}>
        {ways}
      </Notice>
    );
  return (
    <ErrorNotice title={`${subject} was not stored`} error={action.error}>
      {ways}
    </ErrorNotice>
  );
}
