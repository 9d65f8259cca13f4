import t from 'tap';
import { Ledger } from '../../dist/src/dispatch/ledger.js';
import { BUFFER_ROLES, bytesOf } from '../../dist/src/protocol/launch.js';

const planOf = (text, tables) => ({
  buffers: { ...Object.fromEntries(BUFFER_ROLES.map((role) => [role, 0])), text },
  tables: new Map(Object.entries(tables)),
});

await t.test('grants stay within the budget across holders', async (t) => {
  const ledger = new Ledger();
  ledger.reset(100, 0);
  t.ok(ledger.grant('a', planOf(50, { x: 10 }), 100));
  t.equal(ledger.grant('b', planOf(31, { x: 10 }), 100), undefined);
  t.ok(ledger.grant('b', planOf(30, { x: 10 }), 100));
  ledger.settle('a', 60);
  t.same([ledger.used, ledger.pinned, ledger.idleHolders()], [100, 40, ['a']]);
  ledger.close('a');
  t.same([ledger.used, ledger.peak], [40, 100]);
});

await t.test('a holder keeps what it had only while there is room', async (t) => {
  const ledger = new Ledger();
  ledger.reset(100, 0);
  ledger.settle('a', bytesOf(ledger.grant('a', planOf(50, { x: 10 }), 100)));
  t.same(ledger.grant('a', planOf(5, { y: 10 }), 100), planOf(50, { x: 10, y: 10 }));
  ledger.settle('a', 70);
  t.same(ledger.grant('a', planOf(5, { z: 10 }), 75), planOf(5, { z: 10 }));
  t.equal(ledger.used, 70, 'the old buffers count until they are freed');
  ledger.settle('a', 15);
  t.equal(ledger.used, 15);
});

await t.test('staging and blocks take their share', async (t) => {
  const ledger = new Ledger();
  ledger.reset(100, 20);
  t.equal(ledger.used, 0, 'staging is there only for holders');
  t.equal(ledger.grant('a', planOf(51, {}), 100, 30), undefined);
  t.ok(ledger.grant('a', planOf(50, {}), 100, 30));
  t.equal(ledger.used, 100);
  ledger.close('a');
  t.equal(ledger.used, 30);
});
