import t from 'tap';
import { MEDIA_TYPES } from '../../dist/src/protocol/render.js';
import { Output } from '../../dist/src/render/output.js';
import { BatchSummaries } from '../../dist/src/scan/batch-summaries.js';
import { NO_COUNTS } from '../../dist/src/scan/totals.js';

await t.test('the clean answers of scans that share a batch are as if each had been written alone', async (t) => {
  const ms = { queued: 0.1, read: 0, upload: 0, device: 1.234, resolve: 0.5 };
  const batch = { backend: 'cpu', device: '™"ms":-1', bytes: 9, frontier: 2, survivors: 1, requeues: 0, ms };
  const scans = [
    ['a-1', 4, 0.25],
    ['a-1', 0, 7],
    ['b', 5, 1],
  ];
  for (const type of MEDIA_TYPES) {
    for (const [ruleset, bytes, ms] of scans) {
      const summary = BatchSummaries.of(batch).summary(ruleset, bytes, ms, NO_COUNTS);
      t.has(summary, { ruleset, bytes, telemetry: { ms, stages: { device: 1.23 } } });
      const alone = new Output(type).telemetry(batch).summary(summary).take();
      t.equal(BatchSummaries.of(batch).cleanAnswer(type, summary), alone.toString('latin1'));
    }
  }
});
