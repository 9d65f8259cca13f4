/** `--group-by secret`: the hits of one secret are one thing to revoke. */
import { hash } from 'node:crypto';
import { FINGERPRINT_LENGTH } from '../../protocol/fingerprint.js';
import type { Hit } from '../../protocol/hit.js';
import { SEVERITIES } from '../../rules/rule.js';

const rankOf = ({ severity = 'medium' }: Hit): number => SEVERITIES.indexOf(severity);

export const mostSevereOf = (hits: readonly Hit[]): Hit => hits.reduce((a, b) => (rankOf(b) > rankOf(a) ? b : a));

export class SecretGroups {
  private readonly groups = new Map<string, Hit[]>();

  add(hits: readonly Hit[]): void {
    const { groups } = this;
    for (const hit of hits) {
      const { secretText = '\ufffd', secretId, fingerprint } = hit;
      // A hit of a path has no secret, and all invalid bytes read alike.
      const key = secretText.includes('\ufffd') ? `-${secretId ?? fingerprint}` : `+${secretText}`;
      (groups.get(key) ?? groups.set(key, []).get(key)!).push(hit);
    }
  }

  /** The most severe first. Each hit now has a `secretId`: that of a guessable secret comes from where it was first found. */
  take(): Hit[][] {
    const groups = [...this.groups.values()].map((hits, i) => {
      const known = hits.find((hit) => hit.secretId)?.secretId;
      const secretId = known ?? hash('sha256', `${i} ${hits[0]!.fingerprint}`).slice(0, FINGERPRINT_LENGTH);
      for (const hit of hits) hit.secretId = secretId;
      return { hits, rank: rankOf(mostSevereOf(hits)) };
    });
    this.groups.clear();
    return groups.sort((a, b) => b.rank - a.rank).map(({ hits }) => hits);
  }
}
