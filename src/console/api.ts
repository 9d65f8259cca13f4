/** The one way to the service: the typed client, with the key of this tab. */
import { batch, computed, signal } from '@preact/signals';
import { ApiError, Client, type Caller, type RuleSet } from '../client/index.js';
import { stored } from './stored.js';

export const apiKey = stored('sessionStorage', 'key');
/** The service has refused a call for want of a valid key. */
export const isLocked = signal(false);
/** The user wants to enter another key, though this one works. */
export const isChangingKey = signal(false);
/** Counts the keys that were entered. Whatever was refused with one is asked for again with the next. */
export const keysEntered = signal(0);
export const caller = signal<Caller>();
export const isAdmin = computed(() => caller.value?.role === 'admin');
/** Whether the key can store rule sets and datasets. */
export const mayStore = computed(() => isAdmin.value || caller.value?.scope !== undefined);
/** A key with a scope can use the shared sets, but changes only its own. */
export const mayChange = ({ readOnly, scope }: RuleSet): boolean => !readOnly && (isAdmin.value || scope !== undefined);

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
  const known = await clientWith(key).getCaller();
  batch(() => {
    apiKey.value = key;
    caller.value = known;
    isLocked.value = isChangingKey.value = false;
    keysEntered.value++;
  });
}

/** Asking again would get the same answer. */
export function isFinal(error: unknown): boolean {
  return error instanceof ApiError && error.status < 500 && error.status !== 429;
}
