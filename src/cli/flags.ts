/** Flags that can also be set as `HITSTREAM_*` variables, and readers for their values. */
import { InvalidArgumentError, Option } from 'commander';
import { DAY_MS } from '../limits.js';

export function flag(syntax: string, description: string): Option {
  const option = new Option(syntax, description);
  return option.env(`HITSTREAM_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };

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
