import { signal, type Signal } from '@preact/signals';

/** A signal that outlives a reload. Where the browser refuses storage, it lasts as long as the page. */
export function stored(area: 'localStorage' | 'sessionStorage', name: string): Signal<string | undefined> {
  // Several services can share an origin under different prefixes.
  const item = `hitstream:${location.pathname}:${name}`;
  try {
    const storage = window[area];
    const value = signal(storage.getItem(item) ?? undefined);
    value.subscribe((now) => (now === undefined ? storage.removeItem(item) : storage.setItem(item, now)));
    return value;
  } catch {
    return signal<string>();
  }
}
