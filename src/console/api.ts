/** The one way to the service: the typed client, with the key of this tab. */
import { computed, signal } from '@preact/signals';
import { ApiError, Client, ConnectionError, IncompleteStreamError } from '../client/index.js';
import { stored } from './stored.js';

export const apiKey = stored('sessionStorage', 'key');
/** The service has refused a call for want of a valid key. */
export const isLocked = signal(false);

function clientWith(key: string | undefined): Client {
  return new Client({
    baseUrl: '.',
    apiKey: key,
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (response.status === 401 && key === apiKey.peek()) isLocked.value = true;
      return response;
    },
  });
}

const client = computed(() => clientWith(apiKey.value));
export const api = (): Client => client.peek();

/** Keeps the key only if the service knows it. */
export async function unlock(key: string): Promise<void> {
  await clientWith(key).listRuleSets();
  apiKey.value = key;
  isLocked.value = false;
}

export interface Explanation {
  readonly title: string;
  readonly detail: string;
}

export function explain(error: unknown): Explanation {
  if (error instanceof ApiError) {
    const { title, detail } = error.problem;
    // The service's words send a program to `errors`, which the page lists itself.
    if (error.errors.length > 0) return { title, detail: 'Nothing was stored.' };
    return { title: error.code === 'forbidden' ? 'This needs an admin key' : title, detail };
  }
  if (error instanceof IncompleteStreamError)
    return { title: 'The connection broke', detail: 'The answer ended before its summary.' };
  if (error instanceof ConnectionError)
    return { title: 'The service cannot be reached', detail: 'Check that it is running, and try again.' };
  return { title: 'That did not work', detail: error instanceof Error ? error.message : String(error) };
}

/** Asking again would get the same answer. */
export function isFinal(error: unknown): boolean {
  return error instanceof ApiError && error.status < 500 && error.status !== 429;
}
