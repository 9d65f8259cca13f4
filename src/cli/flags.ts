/** Flags that can also be set as `HITSTREAM_*` variables, and readers for their values. */
import { InvalidArgumentError, Option } from 'commander';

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

/** `KiB` and `K` are 1024 bytes, `kB` is 1000, and likewise for M, G and T. */
export function size(text: string): number {
  const [, amount, prefix = '', suffix = ''] =
    /^(\d+(?:\.\d+)?) ?(?:([kmgt])(ib|i|b)?|b)?$/.exec(text.toLowerCase()) ?? [];
  const power = prefix === '' ? 0 : 1 + 'kmgt'.indexOf(prefix);
  const bytes = Math.floor(Number(amount) * (suffix === 'b' ? 1000 : 1024) ** power);
  if (bytes >= 1 && Number.isSafeInteger(bytes)) return bytes;
  throw new InvalidArgumentError('Give a size of at least one byte, such as 4096, 64MiB or 1.5GB.');
}
