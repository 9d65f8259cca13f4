/** Hooks that tie calls to the life of a component. */
import { useEffect, useRef, useState } from 'preact/hooks';
import { isFinal } from '../api.js';
import { sleep } from '../../client/sleep.js';

export interface Loading<Data> {
  /** The last answer, which is kept while a later call fails. */
  readonly data?: Data | undefined;
  readonly error?: unknown;
  readonly reload: () => void;
}

const RETRY_MS = 2000;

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

/** Starts `work`, and aborts it when the component goes or `inputs` change. */
export function useWhileShown(work: (signal: AbortSignal) => Promise<void>, inputs: readonly unknown[]): void {
  useEffect(() => {
    const controller = new AbortController();
    void work(controller.signal);
    return () => controller.abort();
  }, inputs);
}

export interface Action {
  readonly isBusy: boolean;
  readonly error?: unknown;
  /** Does nothing while it is busy. `then` is left out if the user has gone elsewhere meanwhile. */
  run<Result>(work: (signal: AbortSignal) => Promise<Result>, then?: (result: Result) => void): void;
  stop(): void;
}

/** Something that the user asked for. Leaving the view does not stop it, so an upload is not lost. */
export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  const running = useRef<AbortController | undefined>(undefined);
  const isShown = useRef(true);
  useEffect(() => () => void (isShown.current = false), []);
  return {
    ...state,
    run(work, then) {
      if (running.current) return;
      const { signal } = (running.current = new AbortController());
      setState({ isBusy: true });
      work(signal)
        .then((result) => {
          setState({ isBusy: false });
          if (isShown.current) then?.(result);
        })
        .catch((error: unknown) => setState({ isBusy: false, error: signal.aborted ? undefined : error }))
        .finally(() => (running.current = undefined));
    },
    stop: () => running.current?.abort(),
  };
}
