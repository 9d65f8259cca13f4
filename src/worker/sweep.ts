/** Counts a piece's matches in passes over its text. Where candidates are dense, that costs less than listing them. */
import { isCounted, type MatchOptions, type OpenRule, type Piece } from '../protocol/piece.js';
import type { Tuning } from '../protocol/tuning.js';
import { hasFilters, isLiteral, scopeOf, TRAITS, type RuleSet } from '../rules/rule-set.js';
import type { HitWriter } from './describe.js';
import { follow } from './follow.js';
import { EDGE_TRAITS } from './literal.js';
import type { Matchers } from './matchers.js';
import { sweepLiteral, type PieceToResolve } from './resolve.js';

/** A pass reads about so many bytes in the time that one candidate takes. */
const BYTES_PER_CANDIDATE = 64;
/** As a share of the most for a batch. So few are not worth building automata for. */
const FEW_CANDIDATES = 1 / 64;
/** What a `LiteralCounter` costs, and a literal on its own. */
const PASSES_PER_LITERAL_PASS = 3;
/** With edges to check, it looks at every match, most of which the kernels would have ruled out. */
const PASSES_WITH_EDGES = 32;
/** A longer literal gets a pass of its own, since the counter's work for a match can grow with its length. */
const MAX_SHARED_BYTES = 256;

/** A set's literals, by the pass that finds them. */
interface Passes {
  readonly shared: readonly (readonly number[])[];
  readonly alone: readonly number[];
}

/** Without markers, and with them. */
const knownPasses = [new WeakMap<RuleSet, Passes>(), new WeakMap<RuleSet, Passes>()];

/** For so many bytes of the pieces, the number of candidates above which they are better swept. */
export function sweepThreshold(set: RuleSet, pieces: readonly Piece[], tuning: Tuning): (bytes: number) => number {
  if (!pieces.every(isCounted)) return () => Infinity;
  const hasMarkers = pieces.some(({ options }) => options.inlineAllow);
  const { shared, alone } = passesOf(set, hasMarkers);
  const passes = shared.reduce(
    (total, [rule]) => total + (set.traits[rule!]! & EDGE_TRAITS ? PASSES_WITH_EDGES : PASSES_PER_LITERAL_PASS),
    set.regexes.length + PASSES_PER_LITERAL_PASS * alone.length,
  );
  return (bytes) => FEW_CANDIDATES * tuning.maxCandidates + (passes * bytes) / BYTES_PER_CANDIDATE;
}

/** As `resolvePiece`, for a text that is in memory. */
export function sweepPiece(
  piece: PieceToResolve,
  options: MatchOptions,
  matchers: Matchers,
  writer: HitWriter,
): OpenRule[] {
  const { set } = matchers;
  const { haystack, end } = piece;
  const startOf = (rule: number): number => Math.max(piece.start, (haystack.begin = piece.beginFor(rule)));
  const open: OpenRule[] = [];
  for (const { rule, isSequential } of set.regexes) {
    const request = { rule, cursor: startOf(rule), until: end, paused: undefined };
    const counts = isCountedBlindly(set, rule, options) ? writer.table : undefined;
    const from = isSequential ? piece.start : follow(request, end, haystack, matchers, writer, counts).cursor;
    if (from < end) open.push([rule, from]);
  }
  const { shared, alone } = passesOf(set, options.inlineAllow !== false);
  for (const rule of alone) if (startOf(rule) < end) sweepLiteral(piece, startOf(rule), set, rule, writer);
  for (const rules of shared) {
    const from = startOf(rules[0]!);
    if (from < end) matchers.literalCounter(rules).count(haystack, from, end, writer.table);
  }
  return open;
}

/** Whether a regex's matches can be counted without their starts. One that starts in an escape may give way. */
export function isCountedBlindly(set: RuleSet, rule: number, { inlineAllow, layers }: MatchOptions): boolean {
  return isUnfiltered(set, rule, inlineAllow) && !layers.includes('escape');
}

/** Whether every match of the rule is a hit. */
function isUnfiltered(set: RuleSet, rule: number, inlineAllow: MatchOptions['inlineAllow']): boolean {
  return !inlineAllow && !hasFilters(set, rule) && !scopeOf(set, rule).allow;
}

function passesOf(set: RuleSet, inlineAllow: boolean): Passes {
  const known = knownPasses[Number(inlineAllow)]!;
  if (known.has(set)) return known.get(set)!;
  const { bounds } = set.patterns;
  const foldedBytes = TRAITS.caseInsensitive | TRAITS.bytes;
  const shared = new Map<number, number[]>();
  const alone: number[] = [];
  set.traits.forEach((traits, rule) => {
    if (!isLiteral(set, rule)) return;
    const kind = traits & (foldedBytes | EDGE_TRAITS);
    const isShort = bounds[rule + 1]! - bounds[rule]! <= MAX_SHARED_BYTES;
    if (!isShort || (kind & foldedBytes) === foldedBytes || !isUnfiltered(set, rule, inlineAllow)) alone.push(rule);
    else if (!shared.get(kind)?.push(rule)) shared.set(kind, [rule]);
  });
  return known.set(set, { shared: [...shared.values()], alone }).get(set)!;
}
