import type { VNode } from 'preact';

const RING = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Z';
const PATHS = {
  check: `${RING}M8 12.5l2.8 2.8L16 9.5`,
  warning: 'M12 4 2.5 20h19ZM12 10v4.5M12 17.3v.2',
  error: `${RING}M9 9l6 6M15 9l-6 6`,
  stopped: `${RING}M9.5 9.5h5v5h-5Z`,
  info: `${RING}M12 11v5.5M12 7.7v.2`,
  target: `${RING}M12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6Z`,
  spinner: 'M12 3a9 9 0 1 0 9 9',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13ZM15.5 15.5 20 20',
  upload: 'M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v5h16v-5',
  stack: 'M12 4 3 8.5l9 4.5 9-4.5ZM3 12.5l9 4.5 9-4.5M3 16.5l9 4.5 9-4.5',
  clock: `${RING}M12 7v5l3.5 2`,
  key: 'M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM11 13l9-9M16.5 7.5l3 3',
  close: 'M7 7l10 10M17 7 7 17',
  moon: 'M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z',
  sun: 'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4M17.6 17.6 19 19M5 19l1.4-1.4M17.6 6.4 19 5',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
