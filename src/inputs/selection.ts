/** How a request names part of a dataset. */
import { ServiceError } from '../base/errors.js';
import { MS_PER_UNIT } from '../base/limits.js';

/** Every field that is given must hold. Jobs store it as JSON, with its times in milliseconds. */
export interface Selection<Time = number> {
  readonly name?: string | undefined;
  readonly prefix?: string | undefined;
  readonly addedSince?: Time | undefined;
  readonly addedBefore?: Time | undefined;
}

export const AGE = /^([1-9]\d{0,8})([smhd])$/;
/** A time of day needs its zone, since the service's may not be the caller's. In a query, a bare `+` becomes a space. */
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[-+ ]\d\d:\d\d))?$/i;

/** Takes what `AGE` matches. */
export function msOfAge(age: string): number {
  const [, amount, unit] = AGE.exec(age)!;
  return Number(amount) * MS_PER_UNIT[unit!]!;
}

export function readSelection({ addedSince, addedBefore, ...names }: Selection<string>): Selection {
  const selection = {
    ...names,
    addedSince: timeOf('addedSince', addedSince),
    addedBefore: timeOf('addedBefore', addedBefore),
  };
  if ((selection.addedSince ?? -Infinity) < (selection.addedBefore ?? Infinity)) return selection;
  throw new ServiceError('invalid_request', '`addedSince` must be earlier than `addedBefore`, or nothing is selected.');
}

function timeOf(field: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (AGE.test(text)) return Date.now() - msOfAge(text);
  const [, day = '', clock = '00:00', zone = 'Z'] = TIMESTAMP.exec(text) ?? [];
  const time = Date.parse(`${day}T${clock}${zone.replace(' ', '+')}`);
  // `Date` takes 30 February for a day in March.
  if (!Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time;
  const forms = 'an age such as 12h or 30d, a day such as 2026-05-01, or a time such as 2026-05-01T08:00:00Z';
  throw new ServiceError('invalid_request', `\`${field}\` must be ${forms}.`);
}
