/** The view and its item live in the hash, as `#/jobs/ID`, so that links work behind any path prefix. */
import { signal } from '@preact/signals';

export type ViewName = 'scan' | 'rulesets' | 'datasets' | 'jobs' | 'device';

function read(): { view: string; item: string | undefined } {
  const [, view = '', item = ''] = location.hash.split('/');
  try {
    return { view, item: decodeURIComponent(item) || undefined };
  } catch {
    return { view, item };
  }
}

export const route = signal(read());
addEventListener('hashchange', () => (route.value = read()));

export function linkTo(view: ViewName, item?: string): string {
  return item === undefined ? `#/${view}` : `#/${view}/${encodeURIComponent(item)}`;
}

export function goTo(view: ViewName, item?: string): void {
  location.hash = linkTo(view, item);
}
