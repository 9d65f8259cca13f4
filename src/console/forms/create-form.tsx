import type { ComponentChildren, RenderableProps, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Form } from '../ui/controls.js';
import { ErrorNotice, Notice } from '../ui/feedback.js';
import { Heading } from '../ui/layout.js';
import type { AnySubmission, Question } from './submission.js';

interface Props {
  /** Such as "New job". */
  title: string;
  /** What its button says. */
  verb: string;
  submission: AnySubmission;
  onSubmit: () => void;
  class?: string;
  /** Shown under the error. They stay in sight while the user mends them. */
  faults?: ComponentChildren;
}

/** A form that stores something on the server, with a way to stop it while it works. */
export function CreateForm({ title, verb, submission, faults, children, ...form }: RenderableProps<Props>): VNode {
  const { action, question, isEdited, subject } = submission;
  const submitter = useRef<HTMLButtonElement>(null);
  const answer = (isYes: boolean): void => {
    submission.answer(isYes);
    submitter.current?.focus();
  };
  return (
    <Form label={title} {...form}>
      <Heading title={title} />
      {children}
      {!isEdited && (
        <ErrorNotice title="Nothing was stored" error={action.error}>
          {faults}
        </ErrorNotice>
      )}
      {isEdited && faults && (
        <Notice tone="plain" title="Before your edit">
          {faults}
        </Notice>
      )}
      <div class="row">
        <button ref={submitter} class="primary" aria-busy={action.isBusy}>
          {verb}
        </button>
        {action.isBusy && (
          <>
            <button type="button" onClick={() => action.stop()}>
              Stop
            </button>
            <span class="hint" role="status">
              {subject.value} is being sent…
            </span>
          </>
        )}
      </div>
      {question && <Asking question={question} onAnswer={answer} />}
    </Form>
  );
}

/** It stands below the form's button and starts on "Cancel", so that a double click or a second Enter destroys nothing. */
function Asking({ question, onAnswer }: { question: Question; onAnswer: (isYes: boolean) => void }): VNode {
  const cancel = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => cancel.current?.focus(), [question]);
  return (
    <Notice tone="warning" title={question.title}>
      <p>{question.detail}</p>
      <div class="row" onKeyDown={({ key }) => key === 'Escape' && onAnswer(false)}>
        <button ref={cancel} type="button" onClick={() => onAnswer(false)}>
          Cancel
        </button>
        <button type="button" class="danger" onClick={() => onAnswer(true)}>
          {question.verb}
        </button>
      </div>
    </Notice>
  );
}
