/** Builds and runs the programs that the service is held against: Hyperscan and a bare feeder for speed, RE2 for hits. */
import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { patternOf, type Rule } from '../src/rules/rule.js';
import type { Feed } from './feed.js';

const run = promisify(execFile);
export const CACHE = fileURLToPath(new URL('../../.cache/bench', import.meta.url));

/** Linked statically, so that the cache can be taken to a machine without a compiler. */
async function build(name: string, source: string, library: string, debianPackage: string): Promise<string> {
  const program = join(CACHE, `${name}-${hash('sha256', readFileSync(source)).slice(0, 8)}`);
  if (existsSync(program)) return program;
  mkdirSync(CACHE, { recursive: true });
  await run('g++', ['-O2', '-std=c++17', '-static', '-s', '-o', program, source, library, '-pthread']).catch(
    (error: unknown) => {
      throw new Error(`${name} needs g++ and Debian's ${debianPackage}: ${(error as Error).message}`);
    },
  );
  return program;
}

function flagsOf({ literal, caseInsensitive }: Rule): string {
  return (literal === undefined ? '' : 'l') + (caseInsensitive ? 'i' : '') || '-';
}

export interface HyperscanRuns {
  /** How many it accepted. */
  readonly rules: number;
  readonly way: 'read' | 'mmap' | 'memory';
  readonly bytes: number;
  readonly ms: number[];
}

export async function timeHyperscan(
  rules: readonly Rule[],
  paths: readonly string[],
  options: { threads: number; runs: number; from: 'files' | 'memory'; scratch: string; signal: AbortSignal },
): Promise<HyperscanRuns> {
  const source = fileURLToPath(new URL('../../bench/hyperscan.cc', import.meta.url));
  const program = await build('hyperscan', source, '-lhs', 'libhyperscan-dev');
  const list = [flagsOf(rules[0]!), ...rules.map(patternOf), ''].join('\n');
  const listFile = join(options.scratch, 'hyperscan-rules');
  writeFileSync(listFile, list);
  const database = join(CACHE, `${hash('sha256', list).slice(0, 16)}.db`);
  const settings = [options.threads, options.runs, options.from].map(String);
  const { stdout } = await run(program, [listFile, database, ...settings, ...paths], { signal: options.signal });
  return JSON.parse(stdout) as HyperscanRuns;
}

export async function timeFeed(paths: readonly string[], runs: number, signal: AbortSignal): Promise<Feed> {
  const program = fileURLToPath(new URL('feed.js', import.meta.url));
  const { stdout } = await run(process.execPath, [program, String(runs), ...paths], { signal }).catch(
    (error: unknown) => {
      const { stderr = '' } = error as { stderr?: string };
      throw new Error(`the feed limit could not be measured: ${/^\w*Error.*/m.exec(stderr)?.[0] ?? stderr}`);
    },
  );
  return JSON.parse(stdout) as Feed;
}

export const buildRe2 = (data: string): Promise<string> =>
  build('re2-oracle', join(data, 'tools/re2-oracle.cc'), '-lre2', 'libre2-dev');

/** RE2's hits, each as its rule, start and end with tabs between. */
export async function askRe2(data: string, rules: readonly Rule[], file: string): Promise<string[]> {
  const program = await buildRe2(data);
  const table = `${file}.rules`;
  writeFileSync(table, rules.map((rule) => `${rule.id}\t${flagsOf(rule)}\t${patternOf(rule)}\n`).join(''));
  const { stdout } = await run(program, [table, file], { maxBuffer: Infinity });
  return stdout.split('\n').flatMap((line) => (line ? line.slice(file.length + 1) : []));
}
