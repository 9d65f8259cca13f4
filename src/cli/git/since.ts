/** The value of `--since`. Git takes what it cannot read for "now", and a mistyped date would scan clean. */
import { InvalidArgumentError } from 'commander';
import { DAY_MS, HOUR_MS } from '../../base/limits.js';

/** A month and a year are at their longest, so that no commit is missed. */
const UNITS = { hour: HOUR_MS, day: DAY_MS, week: 7 * DAY_MS, month: 31 * DAY_MS, year: 366 * DAY_MS };
const AGE = /^(\d+)[ .]?(?:(h|d|w|y)|(hour|day|week|month|year)s?(?:[ .]ago)?)$/i;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** In milliseconds since 1970. Without a zone, it is local time. */
export function timeOf(text: string): number {
  const [, count, letter, word = letter] = AGE.exec(text) ?? [];
  const unit = word && Object.entries(UNITS).find(([name]) => name.startsWith(word.toLowerCase()));
  if (unit) return Date.now() - Number(count) * unit[1];
  const [, day, clock = '00:00', zone = ''] = DATE.exec(text) ?? [];
  const time =
    day && new Date(Date.parse(day) || 0).toISOString().startsWith(day) ? Date.parse(`${day}T${clock}${zone}`) : NaN;
  if (Number.isNaN(time))
    throw new InvalidArgumentError(
      'Give a date such as 2025-03-01 or 2025-03-01T12:00Z, or an age such as 30d or "2 weeks ago".',
    );
  if (time > Date.now()) throw new InvalidArgumentError('It is in the future.');
  return time;
}
