/** The hits of a SARIF log, whose readers take only so many. It keeps the most severe, and of those the first. */
import type { Hit } from '../protocol/hit.js';
import type { KeptHit, SarifState } from '../protocol/render.js';
import { SEVERITIES } from '../rules/rule.js';

/** GitLab reads the first 5,000 results and GitHub shows as many. Neither takes a file of over 10 MB. */
const MAX_RESULTS = 5000;
export const MAX_SARIF_BYTES = 10_000_000;

export function noHitsKept(maxHits = Infinity): SarifState {
  return { rules: [], kept: SEVERITIES.map(() => []), room: Math.min(maxHits, MAX_RESULTS), chars: 0, hits: 0 };
}

/** `rule` is called only if the hit is kept. */
export function offer(state: SarifState, json: string, rule: (hit: Hit) => number): void {
  const { kept } = state;
  const hit = JSON.parse(json) as Hit;
  const rank = SEVERITIES.indexOf(hit.severity ?? 'medium');
  const order = state.hits++;
  const lowest = (): number => kept.findIndex((hits) => hits.length > 0);
  if (state.room === 0 && lowest() >= rank) return;
  kept[rank]!.push({ order, rule: rule(hit), json });
  state.room--;
  state.chars += json.length;
  while (state.room < 0 || state.chars > MAX_SARIF_BYTES) {
    state.chars -= kept[lowest()]!.pop()!.json.length;
    state.room++;
  }
}

export function mostSevereFirst({ kept }: SarifState): KeptHit[] {
  return kept.toReversed().flat();
}
