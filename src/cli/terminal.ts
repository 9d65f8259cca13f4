/** Text for people: colours where they are wanted, and other people's text made harmless. */
import { styleText } from 'node:util';

/** Exit statuses. After a signal, its number is added to `signalled`. */
export const EXIT = { clean: 0, hits: 1, error: 2, signalled: 128 } as const;

export type Paint = (style: Parameters<typeof styleText>[0], text: string) => string;

export const unpainted: Paint = (_, text) => text;

/** Controls, line separators, and the marks that reorder what is shown. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
/** Most text has nothing to escape, and this finds that out several times faster. */
const BEYOND_PLAIN = /[^ -~]/;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

const hexOf = (char: string, digits: number): string => char.charCodeAt(0).toString(16).padStart(digits, '0');

export function escapeControls(text: string): string {
  if (!BEYOND_PLAIN.test(text)) return text;
  return text.replace(
    UNSAFE,
    (char) => SHORT_ESCAPES[char] ?? (char < '\xa0' ? `\\x${hexOf(char, 2)}` : `\\u${hexOf(char, 4)}`),
  );
}

/** `JSON.stringify` escapes only the C0 controls, so a line feed here is one between values. */
export function escapeInJson(json: string): string {
  if (!json.includes('\x7f') && Buffer.byteLength(json) === json.length) return json;
  return json.replace(UNSAFE, (char) => (char === '\n' ? char : `\\u${hexOf(char, 4)}`));
}

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== 'dumb';
}

export function paintFor(stream: NodeJS.WriteStream): Paint {
  const { FORCE_COLOR, NO_COLOR } = process.env;
  const isWanted = FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : !NO_COLOR && isTerminal(stream);
  return isWanted ? (style, text) => styleText(style, text, { validateStream: false }) : unpainted;
}

const LABEL_STYLES = { note: 'cyan', warning: 'yellow', error: 'red' } as const;
export type Label = keyof typeof LABEL_STYLES;

export function labelled(paint: Paint, label: Label, message: string): string {
  return `${paint(LABEL_STYLES[label], `${label}:`)} ${escapeControls(message)}\n`;
}

/** On standard error, so that the report is all that standard output holds. */
export function notify(label: Label, message: string): void {
  const eraseProgress = isTerminal(process.stderr) ? ERASE_LINE : '';
  process.stderr.write(eraseProgress + labelled(paintFor(process.stderr), label, message));
}

export const ERASE_LINE = '\r\x1b[K';

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? counted(bytes, 'byte') : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]!}iB`;
}
