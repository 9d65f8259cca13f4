/** Hooks that tie calls to the life of a component. */
import { batch, signal } from '@preact/signals';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { isFinal, keysEntered } from '../api.js';
import { sleep } from '../../client/sleep.js';

export interface Loading<Data> {
  /** The last answer, which is kept while a later call fails. */
  readonly data?: Data | undefined;
  readonly error?: unknown;
  readonly reload: () => void;
}

const RETRY_MS = 2000;
const TYPING_PAUSE_MS = 200;

/**
 * Loads now, and when `inputs` change. With `pauseAfter` it also polls while the page is in sight, through any outage,
 * until that gives no time.
 */
export function useLoad<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  inputs: readonly unknown[] = [],
  pauseAfter?: (data: Data) => number | undefined,
): Loading<Data> {
  const [state, setState] = useState<{ data?: Data; error?: unknown }>({});
  const [attempt, setAttempt] = useState(0);
  const loadOnce = async (signal: AbortSignal): Promise<number | undefined> => {
    try {
      const data = await load(signal);
      if (!signal.aborted) setState({ data });
      return pauseAfter?.(data);
    } catch (error) {
      if (!signal.aborted) setState((last) => (isFinal(error) ? { error } : { ...last, error }));
      return pauseAfter && !isFinal(error) ? RETRY_MS : undefined;
    }
  };
  useWhileShown(
    async (signal) => {
      for (let pause = await loadOnce(signal); pause !== undefined;) {
        await sleep(pause, signal);
        if (signal.aborted) return;
        if (!document.hidden) pause = await loadOnce(signal);
      }
    },
    [...inputs, attempt],
  );
  return { ...state, reload: () => setAttempt((last) => last + 1) };
}

/** Gives the text of a field once the user has paused, unless the next key aborts the wait. */
export async function afterTyping(text: string, signal: AbortSignal): Promise<string> {
  if (text !== '') await sleep(TYPING_PAUSE_MS, signal);
  return text;
}

/** For a change that failed, perhaps since someone else has made one: shows what there is now. */
export const rereading =
  ({ reload }: Loading<unknown>) =>
  (error: unknown): never => {
    reload();
    throw error;
  };

/** Starts `work`, and aborts it when the component goes. It starts again when `inputs` or the key change. */
export function useWhileShown(work: (signal: AbortSignal) => Promise<void>, inputs: readonly unknown[]): void {
  useEffect(() => {
    const controller = new AbortController();
    void work(controller.signal);
    return () => controller.abort();
  }, [...inputs, keysEntered.value]);
}

/** Values that are the same, one by one, for as long as a form asks for the same thing. */
export type Snapshot = readonly unknown[];
export const isSame = (first: Snapshot, second: Snapshot): boolean =>
  first.length === second.length && first.every((value, index) => value === second[index]);

/** Something that the user asked for. Leaving the view does not stop it. */
export class Action {
  private readonly running = signal<AbortController>();
  private readonly failure = signal<{ error: unknown; key: number }>();

  get isBusy(): boolean {
    return this.running.value !== undefined;
  }

  /** Why it last failed, unless another key has been entered since. */
  get error(): unknown {
    const failure = this.failure.value;
    return failure?.key === keysEntered.value ? failure.error : undefined;
  }

  /** Does nothing while it is busy. */
  run(work: (signal: AbortSignal) => Promise<unknown>): void {
    if (this.isBusy) return;
    const running = new AbortController();
    const end = (failure?: { error: unknown; key: number }): void =>
      batch(() => {
        this.running.value = undefined;
        this.failure.value = failure;
      });
    this.failure.value = undefined;
    this.running.value = running;
    work(running.signal).then(
      () => end(),
      (error: unknown) => end(running.signal.aborted ? undefined : { error, key: keysEntered.value }),
    );
  }

  stop(): void {
    this.running.value?.abort();
  }

  forgetError(): void {
    this.failure.value = undefined;
  }
}

/** Its error goes when the `form` that it was about is edited. */
export function useAction(form: Snapshot = []): Action {
  const action = useMemo(() => new Action(), []);
  useEffect(() => action.forgetError(), form);
  return action;
}
