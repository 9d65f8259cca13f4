import t from 'tap';
import { unpackPieces } from '../../dist/src/protocol/piece-list.js';
import {
  eventually,
  NDJSON,
  needsAdapter,
  onEachBackend,
  readAnswer,
  startServer,
  TOKEN,
  TOKEN_RULE,
} from '../support/server.js';
import { freezeOwner, ownerOf, withBatches, workersOf } from '../support/telemetry.js';

const COUNT = 2000;
const text = `${TOKEN}${' '.repeat(244)}`.repeat(COUNT);
const expected = Array.from({ length: COUNT }, (_, i) => [256 * i, 256 * i + TOKEN.length]);
const isBusy = (server) => server.service.backend.devices[0].pool.available.length === 0;

/** Ends a worker right after it is sent a task that `isFatal` picks, as a crash in the middle of it would. */
function crashOn(server, isFatal) {
  const prototype = Object.getPrototypeOf(workersOf(server)[0]);
  const { run } = prototype;
  prototype.run = function (task, ...rest) {
    const running = run.call(this, task, ...rest);
    if (isFatal(task)) {
      this.receive = () => {};
      this.kill('of a test');
    }
    return running;
  };
  return () => (prototype.run = run);
}

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { isFresh: true, backend, tuning: { batchBytes: 65_536, marginBytes: 300 } });
  await server.put('t', TOKEN_RULE);

  await t.test('a worker killed mid-batch is replaced, and each hit comes once', async (t) => {
    let batches = 0;
    t.teardown(crashOn(server, (task) => task.type === 'batch' && [2, 5].includes(++batches)));
    const { spans, summary } = withBatches(await server.upload('t', text, NDJSON));
    t.same(spans, expected);
    t.equal(summary.status, 'complete');
    t.ok(summary.telemetry.requeues > 0);
    await eventually(() => server.service.backend.devices[0].pool.available.length === 2);
  });

  await t.test('so is one killed while it follows a long match', async (t) => {
    let follows = 0;
    t.teardown(crashOn(server, (task) => task.type === 'follow' && ++follows === 1));
    const { hits } = await server.scan([{ id: 'r', regex: 'BEGIN[a-z]+END' }], [`BEGIN${'a'.repeat(200_000)}END`]);
    t.match(hits, [{ start: 0, end: 200_008 }]);
    t.ok(follows > 1);
  });
});

await t.test('GPU workers', { ...needsAdapter }, async (t) => {
  await t.test('a batch that keeps killing workers fails alone', async (t) => {
    const server = await startServer(t, { isFresh: true, backend: 'gpu', workers: 1 });
    await server.put('t', TOKEN_RULE);
    let largestFatal = 0;
    const piecesOf = (task) => (task.pieces ? unpackPieces(task.pieces) : []);
    const isFatal = (task) => piecesOf(task).some((piece) => piece.inputName === 'poison');
    t.teardown(
      crashOn(server, (task) => isFatal(task) && (largestFatal = Math.max(largestFatal, piecesOf(task).length))),
    );
    const thaw = freezeOwner(server);
    // Of two inputs, since a quick scan of one would give up on the frozen worker and join the others.
    const blocker = server.scan('t', ['x', 'x']);
    await eventually(() => isBusy(server));
    const scans = ['a', 'poison', 'b'].map((name) => server.scan('t', [{ name, text: TOKEN }]));
    await eventually(() => server.service.queue.length === 4);
    thaw();
    const answers = await Promise.all([blocker, ...scans]);
    t.same(
      answers.map(({ summary, body }) => summary?.hits ?? body.code),
      [0, 1, 'worker_failed', 1],
    );
    t.equal(largestFatal, 3, 'they shared the first batch');
    t.equal((await server.scan('t', [TOKEN])).summary.hits, 1);
  });

  await t.test('an owner that passes the dispatch timeout is replaced, and its memory is written off', async (t) => {
    const server = await startServer(t, {
      isFresh: true,
      backend: 'gpu',
      workers: 1,
      limits: { dispatchTimeout: 4000 },
    });
    await server.put('t', TOKEN_RULE);
    await server.scan('t', [TOKEN]);
    const { ledger } = server.service.backend.devices[0];
    const first = ownerOf(server);
    t.ok(ledger.used > 0);
    freezeOwner(server);
    t.same(withBatches(await server.upload('t', text, NDJSON)).spans, expected);
    t.match(await first.ended, /dispatch timeout/);
    await eventually(() => ownerOf(server));
    t.equal(ledger.used, 0);
    t.equal((await server.upload('t', text)).summary.telemetry.backend, 'gpu');
  });

  await t.test('a scan under which owners keep ending goes on with the CPU, and each hit comes once', async (t) => {
    const server = await startServer(t, {
      isFresh: true,
      backend: 'gpu',
      tuning: { batchBytes: 65_536, marginBytes: 300 },
    });
    await server.put('t', TOKEN_RULE);
    const { request, response } = server.open('POST', '/v1/scan/t', NDJSON);
    const answer = response.then(readAnswer);
    const third = Math.floor(text.length / 3);
    for (const part of [text.slice(0, third), text.slice(third, 2 * third)]) {
      await eventually(() => ownerOf(server));
      const owner = ownerOf(server);
      freezeOwner(server);
      request.write(part);
      await eventually(() => server.service.backend.devices[0].ledger.pinned > 0);
      process.kill(owner.pid, 'SIGKILL');
      await owner.ended;
    }
    await eventually(() => ownerOf(server));
    freezeOwner(server);
    request.end(text.slice(2 * third));
    const { spans, summary } = withBatches(await answer);
    t.same(spans, expected);
    t.equal(summary.status, 'complete');
    t.equal((await server.call('GET', '/readyz')).status, 200);
  });
});
