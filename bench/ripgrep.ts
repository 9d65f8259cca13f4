/** Runs ripgrep, the second peer: the one on the PATH, or else the one in the cache. */
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { patternOf, type Rule } from '../src/rules/rule.js';
import { CACHE } from './peers.js';

const PROGRAM = spawnSync('rg', ['--version']).error ? join(CACHE, 'rg') : 'rg';
/** Its fastest settings for many patterns. */
const REGEX_FLAGS = ['--no-unicode', '--regex-size-limit=2G', '--dfa-size-limit=1G'];
const FAILED = 2;

export function ripgrepVersion(): string {
  const { error, stdout } = spawnSync(PROGRAM, ['--version'], { encoding: 'utf8' });
  if (error) throw new Error(`ripgrep is neither on the PATH nor at ${PROGRAM}`);
  return stdout.split(/\s/, 2).join(' ');
}

/** Writes the patterns to `file`, without those that ripgrep refuses, which can only make it faster. */
export function ripgrepFlags(rules: readonly Rule[], file: string): { flags: string[]; accepted: number } {
  const isLiteral = rules[0]!.literal !== undefined;
  const isAccepted = (pattern: string): boolean =>
    isLiteral || spawnSync(PROGRAM, [...REGEX_FLAGS, '-e', pattern, '/dev/null']).status !== FAILED;
  const patterns = rules.map(patternOf).filter(isAccepted);
  writeFileSync(file, patterns.join('\n'));
  const flags = [...(isLiteral ? ['-F'] : REGEX_FLAGS), ...(rules[0]!.caseInsensitive ? ['-i'] : []), '-f', file];
  return { flags, accepted: patterns.length };
}

/** Up to `runs` runs, while `capMs` lasts in all: none if the first does not end in time. It only counts matches. */
export function timeRipgrep(args: readonly string[], runs: number, capMs: number): { ms: number[]; matches: number } {
  const result = { ms: [] as number[], matches: 0 };
  for (let left = capMs; result.ms.length < runs && left > (result.ms[0] ?? 0); left -= result.ms.at(-1)!) {
    const startedAt = performance.now();
    const all = ['--no-config', '--text', '--count-matches', '--no-filename', ...args];
    const { status, stdout, stderr } = spawnSync(PROGRAM, all, { encoding: 'utf8', timeout: Math.ceil(left) });
    if (status === null) break;
    if (status === FAILED) throw new Error(`ripgrep failed: ${stderr.slice(0, 300)}`);
    result.ms.push(performance.now() - startedAt);
    result.matches = stdout.split('\n').reduce((total, count) => total + Number(count), 0);
  }
  return result;
}
