/** The rules that also hit an input whose digest they are. */
import { createHash } from 'node:crypto';
import { firstWhere } from '../base/search.js';
import type { Haystack } from '../regex/haystack.js';
import { sharedWords, stringAt } from './packed-strings.js';
import type { RuleSet } from './rule-set.js';
import type { Rule } from './rule.js';

const ALGORITHM_OF_LENGTH: Record<number, string> = { 32: 'md5', 40: 'sha1', 64: 'sha256' };

export function isDigest(text: string): boolean {
  return text.length in ALGORITHM_OF_LENGTH && /^[\da-f]+$/i.test(text);
}

export function indexDigests(rules: readonly Rule[]): RuleSet['digests'] {
  const found = rules.flatMap(({ digest, literal }, rule) => (digest ? [{ rule, text: literal!.toLowerCase() }] : []));
  if (found.length === 0) return undefined;
  found.sort((a, b) => (a.text < b.text ? -1 : Number(a.text > b.text)));
  const sorted = sharedWords(found.length);
  sorted.set(found.map(({ rule }) => rule));
  return { algorithms: [...new Set(found.map(({ text }) => ALGORITHM_OF_LENGTH[text.length]!))], rules: sorted };
}

/** Reads all of the input. Throws `Starved` until it has ended. */
export function rulesWithDigestOf({ digests, patterns }: RuleSet, input: Haystack): number[] {
  if (!digests) return [];
  const end = input.upTo(Number.MAX_SAFE_INTEGER);
  const hashes = digests.algorithms.map((algorithm) => createHash(algorithm));
  for (const chunk of input.chunks(0, end)) for (const hash of hashes) hash.update(chunk);
  const textOf = (rule: number): string => stringAt(patterns, rule).toLowerCase();
  return hashes.flatMap((hash) => {
    const text = hash.digest('hex');
    const from = firstWhere(digests.rules, (rule) => textOf(rule) >= text);
    return [
      ...digests.rules.subarray(
        from,
        firstWhere(digests.rules, (rule) => textOf(rule) > text),
      ),
    ];
  });
}
