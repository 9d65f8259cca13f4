/** Tells a payment card from digits in a table of numbers, of which one stretch in ten passes the Luhn check too. */
import type { Surroundings } from '../context/surroundings.js';

/** Four steps as small as this are under one in 100,000 among random groups. */
const SMALL_STEP = 250;
const BESIDE_BYTES = 10;

export function isOtherNumber(around: Surroundings, start: number, end: number): boolean {
  const text = around.text.slice(start, end).toString();
  let [before, after] = ['', ''];
  for (let byte; before.length < BESIDE_BYTES && (byte = around.before(start - before.length)) >= 0x20;)
    before = String.fromCharCode(byte) + before;
  if (/^[\d.]+$/.test(text)) return /\d\.$/.test(before);
  for (let byte; after.length < BESIDE_BYTES && (byte = around.text.peek(end + after.length)) >= 0x20;)
    after += String.fromCharCode(byte);
  const groups = text.split(/\D+/).map(Number);
  const [last, next] = [/\b\d{3,5}(?= +$)/.exec(before), /^ +\d{3,5}\b/.exec(after)];
  return Boolean((last && isSeries([Number(last[0]), ...groups])) || (next && isSeries([...groups, Number(next[0])])));
}

/** Different numbers, each near the one before it or at the same distance from it. */
function isSeries(numbers: readonly number[]): boolean {
  const steps = numbers.slice(1).map((number, i) => number - numbers[i]!);
  if (new Set(numbers).size < numbers.length) return false;
  return steps.every((step) => Math.abs(step) <= SMALL_STEP) || steps.every((step) => step === steps[0]);
}
