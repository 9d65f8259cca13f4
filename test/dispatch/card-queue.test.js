import t from 'tap';
import { CardQueue } from '../../dist/src/dispatch/card-queue.js';

/** How many searches of this length it takes. */
function depthFor(ms) {
  const queue = new CardQueue();
  let count = 0;
  for (; !queue.isFull && count < 100; count++) queue.add({ hasSearched: false }, ms);
  return count;
}

await t.test('the longer the searches, the fewer wait, but one is always next', async (t) => {
  t.same([0, 0.5, 2, 1000].map(depthFor), [100, 12, 3, 2]);
});

await t.test('a worker makes room when it resolves, or has ended', async (t) => {
  const queue = new CardQueue();
  const workers = [0, 1, 2].map(() => ({ hasSearched: false }));
  for (const worker of workers) queue.add(worker, 10);
  workers[0].hasSearched = true;
  t.ok(queue.isFull);
  queue.delete(workers[1]);
  t.notOk(queue.isFull);
});
