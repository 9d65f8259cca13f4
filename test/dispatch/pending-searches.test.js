import t from 'tap';
import { PendingSearches } from '../../dist/src/dispatch/pending-searches.js';

await t.test('a second search may always wait, and more only while they are short', async (t) => {
  let rooms = 0;
  const pending = new PendingSearches(() => rooms++);
  const endLong = pending.add(1000);
  t.notOk(pending.isFull, 'the card would idle between two searches');
  pending.add(1);
  t.ok(pending.isFull);

  endLong();
  endLong();
  t.same([pending.isFull, rooms], [false, 1], 'an end makes room once');
  for (let i = 0; i < 4; i++) pending.add(1);
  t.notOk(pending.isFull);
  pending.add(1);
  t.ok(pending.isFull);
});
