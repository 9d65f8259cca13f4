/** What a caller may ask of a scan. Jobs store it as JSON. */
import { ServiceError } from '../base/errors.js';
import { describeLimit, MAX_TIMER_MS, type Limits } from '../base/limits.js';
import type { Priority } from '../dispatch/hints.js';
import { DECODINGS, DEFAULT_DECODINGS, LAYERS, type Decoding } from '../protocol/decodings.js';
import type { MatchOptions } from '../protocol/piece.js';
import { comparesHits } from '../protocol/render.js';
import type { RuleSet } from '../rules/rule-set.js';
import { widestLayers } from '../rules/rule.js';
import { hasDefaultLayers, withSigns } from '../rules/with-signs.js';

export interface ScanOptions {
  readonly decode?: readonly Decoding[];
  readonly reveal?: boolean;
  readonly revealSecret?: boolean;
  readonly context?: number;
  readonly countOnly?: boolean;
  readonly countByInput?: boolean;
  readonly maxHitsPerRule?: number;
  /** Fingerprints. */
  readonly ignore?: readonly string[];
  readonly inlineAllow?: boolean;
  readonly inlineAllowSecrets?: boolean;
  readonly commit?: string;
  readonly timeoutMs?: number;
  readonly priority?: Priority;
}

export const MAX_CONTEXT_LINES = 100;

export function deadlineOf(
  { timeoutMs }: { readonly timeoutMs?: number | undefined },
  limits: Limits,
): { ms: number; error: () => ServiceError } {
  const describe = (): string => (timeoutMs ? `its timeoutMs of ${timeoutMs}` : describeLimit(limits, 'scanTimeout'));
  return {
    ms: Math.min(timeoutMs ?? limits.scanTimeout, MAX_TIMER_MS),
    error: () => new ServiceError('timeout', `The scan passed ${describe()}.`),
  };
}

export function decodingsOf(set: RuleSet, { decode }: ScanOptions): readonly Decoding[] {
  if (decode || !set.signs) return decode ?? DEFAULT_DECODINGS;
  return widestLayers(set.scopes) === true ? DECODINGS : [...DEFAULT_DECODINGS, 'percent', 'address'];
}

/** The kernels find the runs only for rules of text that have layers by default. For others, every run is decoded. */
export function variantFor(set: RuleSet, { layers, areLayersDefault }: MatchOptions): RuleSet {
  if (layers.length === 0 || !set.signs) return set;
  const hasOthers = !areLayersDefault && !set.scopes.every(hasDefaultLayers);
  return hasOthers || set.hasByteRules ? set : withSigns(set);
}

export function matchOptionsOf(
  set: RuleSet,
  options: ScanOptions,
  limits: Limits,
  fingerprintKey: string | undefined,
): MatchOptions {
  const { reveal, revealSecret = false, countOnly, context = 0, inlineAllow = false, commit, ignore = [] } = options;
  const decode = decodingsOf(set, options);
  const layers = LAYERS.filter((layer) => decode.includes(layer));
  const labels = !countOnly || ignore.length > 0;
  return {
    describes: labels || comparesHits(set),
    labels,
    revealBytes: reveal && !countOnly ? limits.maxReveal : 0,
    context,
    fingerprintKey,
    hashesAll: revealSecret || ignore.length > 0,
    secretBytes: revealSecret && !countOnly ? limits.maxReveal : 0,
    inlineAllow: inlineAllow || (options.inlineAllowSecrets ? 'secrets' : false),
    commit,
    layers,
    areLayersDefault: options.decode === undefined,
  };
}
