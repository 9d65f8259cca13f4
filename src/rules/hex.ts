/** Hex patterns such as `4d 5a ?? 0?`: pairs of digits, where `?` is any digit and white space is ignored. */
import { sequence, set, type Node } from '../regex/ast.js';
import { withAllCases } from '../regex/fold.js';
import type { ParseOptions } from '../regex/parse.js';
import { PatternReader } from '../regex/pattern-reader.js';
import { members, normalize } from '../regex/ranges.js';

const WHITE_SPACE = /[ \t\r\n]/;

export function parseHex(pattern: string, { caseInsensitive = false }: ParseOptions): Node {
  const reader = new PatternReader(pattern, false);
  const known = new Map<string, Node>();
  const parts: Node[] = [];
  for (reader.takeWhile(WHITE_SPACE); !reader.atEnd; reader.takeWhile(WHITE_SPACE)) {
    const start = reader.position;
    const pair = reader.takeWhile(/[0-9a-fA-F?]/, 2);
    if (pair.length < 2) throw reader.error('expected two hex digits, each of which may be `?`', start);
    if (!known.has(pair)) known.set(pair, bytesMatching(pair, caseInsensitive));
    parts.push(known.get(pair)!);
  }
  if (parts.length === 0) throw reader.error('the pattern has no bytes', 0);
  return sequence(parts);
}

function bytesMatching(pair: string, caseInsensitive: boolean): Node {
  const fits = (index: number, digit: number): boolean => pair[index] === '?' || parseInt(pair[index]!, 16) === digit;
  const bytes = members([0, 0xff]).filter((byte) => fits(0, byte >> 4) && fits(1, byte & 15));
  const ranges = normalize(bytes.flatMap((byte) => [byte, byte]));
  return set(caseInsensitive ? withAllCases(ranges) : ranges, true);
}
