/** A form that stores something on the server. It outlives its view, with its upload and the outcome of that. */
import { batch, signal, type Signal } from '@preact/signals';
import { ApiError } from '../../client/index.js';
import { goTo, route, type ViewName } from '../route.js';
import { Action, isSame, type Snapshot } from '../ui/requests.js';

/** Gives the name or id of what it has stored, or else what it must ask first. */
export type Store = (signal: AbortSignal) => Promise<string | Question>;

/** Something has the name already. */
export interface Question {
  readonly title: string;
  readonly detail: string;
  readonly verb: string;
  readonly store: Store;
}

export class Submission<Draft extends { snapshot(): Snapshot }> {
  readonly draft: Signal<Draft>;
  readonly action = new Action();
  /** Such as `The dataset "logs"`. */
  readonly subject = signal('');
  /** What was stored while the user was elsewhere. */
  readonly stored = signal<string>();
  /** The user has not seen how it ended. */
  readonly isNews = signal(false);
  private readonly sent = signal<Snapshot>([]);
  private readonly asked = signal<Question>();

  constructor(
    readonly view: ViewName,
    private readonly blank: () => Draft,
  ) {
    this.draft = signal(blank());
  }

  get isInSight(): boolean {
    return route.value.view === this.view && route.value.item === undefined;
  }

  /** Since it was last sent. */
  get isEdited(): boolean {
    return !isSame(this.sent.value, this.draft.value.snapshot());
  }

  get question(): Question | undefined {
    return this.isEdited ? undefined : this.asked.value;
  }

  /** Starts anew, and gives the blank draft. */
  reset(): Draft {
    this.action.forgetError();
    this.asked.value = undefined;
    return (this.draft.value = this.blank());
  }

  submit(subject: string, store: Store): void {
    this.action.run(async (signal) => {
      batch(() => {
        this.subject.value = subject;
        this.sent.value = this.draft.value.snapshot();
        this.asked.value = this.stored.value = undefined;
      });
      const answer = await store(signal).finally(() => (this.isNews.value = !this.isInSight));
      if (typeof answer !== 'string') this.asked.value = answer;
      else this.finish(answer);
    });
  }

  answer(isYes: boolean): void {
    const { question } = this;
    if (isYes && question) this.submit(this.subject.value, question.store);
    else this.asked.value = undefined;
  }

  private finish(item: string): void {
    // Someone who is filling in the next one is left to do so.
    const isFollowed = this.isInSight && !this.isEdited;
    if (!this.isEdited) this.reset();
    if (isFollowed) goTo(this.view, item);
    else [this.stored.value, this.isNews.value] = [item, true];
  }
}

/** Creates it if the name is free, and otherwise asks. Both ways must send a precondition, as someone else may come between. */
export function askingFirst<Old>(
  find: (signal: AbortSignal) => Promise<Old | undefined>,
  create: Store,
  questionOf: (old: Old) => Question,
): Store {
  const ask = async (signal: AbortSignal): Promise<Question | undefined> => {
    const old = await find(signal);
    const question = old && questionOf(old);
    return question ? { ...question, store: orAsk(question.store) } : undefined;
  };
  const orAsk =
    (store: Store): Store =>
    async (signal) => {
      try {
        return await store(signal);
      } catch (error) {
        const question = error instanceof ApiError && error.code === 'precondition_failed' && (await ask(signal));
        if (!question) throw error;
        return question;
      }
    };
  return async (signal) => (await ask(signal)) ?? orAsk(create)(signal);
}

export type AnySubmission = Submission<{ snapshot(): Snapshot }>;
