/** The system's theme, until the user picks the other one. */
import { computed, effect, signal } from '@preact/signals';
import { stored } from './stored.js';

const darkQuery = matchMedia('(prefers-color-scheme: dark)');
const isSystemDark = signal(darkQuery.matches);
darkQuery.addEventListener('change', ({ matches }) => (isSystemDark.value = matches));

const chosen = stored('localStorage', 'theme');
export const isDark = computed(() => (chosen.value ? chosen.value === 'dark' : isSystemDark.value));
effect(() => void (document.documentElement.style.colorScheme = isDark.value ? 'dark' : 'light'));

export function toggleTheme(): void {
  const wantsDark = !isDark.value;
  chosen.value = wantsDark === isSystemDark.value ? undefined : wantsDark ? 'dark' : 'light';
}
