/** An input, or part of one, that was not scanned, and why. */

export const SKIP_CODES = ['unreadable', 'encrypted', 'damaged', 'unsupported', 'limit'] as const;

export interface Skip {
  input: string;
  code: (typeof SKIP_CODES)[number];
  message: string;
}
