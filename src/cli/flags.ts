/** Flags that can also be set as `HITSTREAM_*` variables, and readers for their values. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { flagOf, formatAmount, LIMITS, MAX_TIMER_MS, MS_PER_UNIT, type Limits } from '../base/limits.js';

export function flag<T>(syntax: string, description: string, read?: (text: string, earlier: T) => T): Option {
  const option = new Option(syntax, description);
  if (read) option.argParser(read);
  return option.env(`HITSTREAM_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

/** Adds the flags, under their headings in the help. */
export function addFlags(command: Command, groups: Record<string, readonly Option[]>): void {
  for (const [heading, options] of Object.entries(groups))
    for (const option of options) command.addOption(option.helpGroup(`${heading}:`));
  command.parent!.hook('preSubcommand', (_, chosen) => {
    if (chosen === command) forgetUnsetVariables(command);
  });
}

export const sizeFlag = (name: string, about: string, initial: number): Option =>
  flag(`${name} <size>`, about, size).default(initial, formatAmount(initial, 'bytes'));
export const countFlag = (name: string, about: string, initial: number, most?: number): Option =>
  flag(`${name} <count>`, about, wholeNumber(1, most)).default(initial);
export const timeFlag = (name: string, about: string, initial: number, most = MAX_TIMER_MS): Option =>
  flag(`${name} <ms>`, about, duration(most)).default(initial, formatAmount(initial, 'ms'));

const FLAG_FOR = { bytes: sizeFlag, count: countFlag, ms: timeFlag };

export function limitFlags(isWanted: (name: keyof Limits) => boolean): Option[] {
  return (Object.keys(LIMITS) as (keyof Limits)[]).filter(isWanted).map((name) => {
    const { unit, initial, about } = LIMITS[name];
    // Every other time limit becomes a timer.
    const most = name === 'jobTtl' ? Number.MAX_SAFE_INTEGER : undefined;
    const option = FLAG_FOR[unit](flagOf(name), `the limit for ${about}`, initial, most);
    return name === 'deviceMemoryBudget' ? option.default(initial, 'by the card') : option;
  });
}

/**
 * Commander takes any variable that exists as set. CI systems leave unset ones empty, and `HITSTREAM_REVEAL=false`
 * must not reveal.
 */
function forgetUnsetVariables(command: Command): void {
  for (const option of command.options) {
    const { envVar = '' } = option;
    const value = process.env[envVar]?.toLowerCase();
    if (value === undefined) continue;
    const isSwitch = !option.required;
    const isOff = isSwitch && ['0', 'false', 'no', 'off'].includes(value);
    if (isOff && !option.negate) command.setOptionValueWithSource(option.attributeName(), false, 'env');
    if (isOff || value === '') Reflect.deleteProperty(process.env, envVar);
    else if (isSwitch && !['1', 'true', 'yes', 'on'].includes(value))
      throw new Error(`${envVar} must be true or false`);
  }
}

/** For two flags that exclude each other and are both set: one on the command line wins over a variable. */
export function keepEither(command: Command, flags: object, one: string, other: string): void {
  const isVariable = (name: string): boolean => command.getOptionValueSource(name) === 'env';
  if (isVariable(one) === isVariable(other)) throw new Error(`Give either --${one} or --${other}, not both`);
  Reflect.deleteProperty(flags, isVariable(one) ? one : other);
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** With commas, and the flag can be repeated. Where there are `choices`, `none` is the empty list. */
export function listOf(choices?: readonly string[]): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => {
    if (choices && text === 'none') return [];
    const items = text.split(/[\s,]+/).filter(Boolean);
    if (!choices || items.every((item) => choices.includes(item))) return [...earlier, ...items];
    throw new InvalidArgumentError(`Give some of ${choices.join(', ')}, with commas, or none.`);
  };
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

/** In milliseconds, which is also what a bare number means. */
export function duration(most: number): (text: string) => number {
  return (text) => {
    const [, amount, unit = 'ms'] = /^(\d+) ?(ms|[smhd])?$/.exec(text) ?? [];
    const ms = Number(amount) * MS_PER_UNIT[unit]!;
    if (ms >= 1 && ms <= most) return ms;
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most} (ms), or a time such as 30s, 5m, 12h or 7d.`);
  };
}

/** `KiB` and `K` are 1024 bytes, `kB` is 1000, and likewise for M, G and T. */
export function size(text: string): number {
  const [, amount, prefix = '', suffix = ''] =
    /^(\d+(?:\.\d+)?) ?(?:([kmgt])(ib|i|b)?|b)?$/.exec(text.toLowerCase()) ?? [];
  const power = prefix === '' ? 0 : 1 + 'kmgt'.indexOf(prefix);
  const bytes = Math.floor(Number(amount) * (suffix === 'b' ? 1000 : 1024) ** power);
  if (bytes >= 1 && Number.isSafeInteger(bytes)) return bytes;
  throw new InvalidArgumentError('Give a size of at least one byte, such as 4096, 64MiB or 1.5GB.');
}
