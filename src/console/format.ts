/** Figures and names as people read them. */
export const MiB = 2 ** 20;
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const count = (value: number): string => whole.format(value);
export const figure = (value: number): string => (value < 100 ? rough : whole).format(value);
export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const percent = (share: number): string => `${count(share * 100)}%`;
export const rate = (bytesPerSecond: number): string => `${size(bytesPerSecond)}/s`;
export const dateTime = (time: string | number): string => moment.format(new Date(time));
export const words = (name: string): string => name.replaceAll('_', ' ');

export function size(bytes: number): string {
  const power = bytes < 1024 ? 0 : Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(bytes) / 10));
  return `${figure(bytes / 1024 ** power)} ${BYTE_UNITS[power]!}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${figure(ms)} ms`;
  return ms < 120_000 ? `${figure(ms / 1000)} s` : `${figure(ms / 60_000)} min`;
}

/** Shows the characters that would hide or reorder the text around them. */
export function visible(text: string): string {
  return text.replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu, (char) =>
    char < ' ' ? String.fromCharCode(0x2400 + char.charCodeAt(0)) : '\ufffd',
  );
}
