/** A text area turns every CR LF and CR into LF. These keep the user's own line ends in the text behind it. */
import type { Segment } from './segments.js';

export const asShown = (text: string): string => text.replace(/\r\n?/g, '\n');

export function segmentsAsShown(segments: readonly Segment[]): Segment[] {
  return segments.map(({ text, depths }, index) => {
    const endsPair = text.startsWith('\n') && segments[index - 1]?.text.endsWith('\r');
    return { text: asShown(endsPair ? text.slice(1) : text), depths };
  });
}

/** `start` and `end` count the characters that are shown. */
export function spliced(text: string, start: number, end: number, inserted: string): string {
  const placeOf = (shown: number): number => {
    let place = 0;
    for (let passed = 0; passed < shown; passed++) place += text.startsWith('\r\n', place) ? 2 : 1;
    return place;
  };
  return text.slice(0, placeOf(start)) + inserted + text.slice(placeOf(end));
}

/** Makes in `text` the edit after which the text area shows `now`. A typed line end is like the others. */
export function edited(text: string, now: string): string {
  if (!text.includes('\r')) return now;
  const before = asShown(text);
  const most = Math.min(before.length, now.length);
  let [start, kept] = [0, 0];
  while (start < most && before[start] === now[start]) start++;
  while (start + kept < most && before.at(-1 - kept) === now.at(-1 - kept)) kept++;
  const inserted = now.slice(start, now.length - kept);
  return spliced(text, start, before.length - kept, inserted === '\n' && text.includes('\r\n') ? '\r\n' : inserted);
}
