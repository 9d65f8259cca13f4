/** A finished job's results as one document. Its events are stored in order, so nothing is sorted or gathered. */
import type { Hit } from '../../protocol/hit.js';
import type { Summary } from '../../protocol/summary.js';
import type { Format } from '../../render/format.js';

export async function* documentOf(
  events: AsyncIterable<string[]>,
  summary: Summary,
  maxHits: number,
  format: Format,
): AsyncGenerator<string> {
  const reported = new Map<string, number>();
  let room = maxHits;
  for await (const texts of events) {
    const hits = texts.flatMap(hitIn);
    const kept = hits.slice(0, room);
    room -= kept.length;
    for (const { ruleId } of kept) reported.set(ruleId, 1 + (reported.get(ruleId) ?? 0));
    yield format.hits(kept).toString();
    if (kept.length === hits.length) continue;
    const truncated = Object.entries(summary.hitsByRule).filter(([id, count]) => count > (reported.get(id) ?? 0));
    const status = summary.status === 'complete' ? 'partial' : summary.status;
    yield format.summary({ ...summary, status, truncatedRules: truncated.map(([id]) => id).sort() });
    return;
  }
  yield format.summary(summary);
}

function hitIn(text: string): Hit[] {
  const event = JSON.parse(text) as Hit & { type: string };
  // JSON leaves out what is undefined.
  return event.type === 'hit' ? [Object.assign(event, { seq: undefined, type: undefined })] : [];
}
