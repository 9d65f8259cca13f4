import t from 'tap';
import { batchLimit } from '../../dist/src/dispatch/demand.js';
import { Signals } from '../../dist/src/dispatch/signals.js';
import { FilePacker, totalSizeOf } from '../../dist/src/protocol/file-list.js';
import { HARDWARE_TUNING as tuning } from '../../dist/src/protocol/tuning.js';
import { Entries } from '../../dist/src/scan/entries.js';
import { startServer } from '../support/server.js';

const MiB = 2 ** 20;
const device = { owner: {}, ledger: { budget: 2 ** 36, limit: 2 ** 36, working: 2 ** 36 }, pool: { size: 17 } };

/** The MiB of each batch of a scan of one input. */
function batchesOf(content) {
  const cutter = { cut: (_, start, limit) => ({ start, end: Math.min(limit, content.length), isFinal: false }) };
  const entries = new Entries(cutter, tuning, undefined);
  entries.add({ type: 'input', content });
  const options = { set: { digest: 'set', tables: new Uint32Array(0) }, hints: {}, tuning };
  const scan = { options, history: { takenBytes: 0 }, bytesLeft: (most) => entries.bytesLeft(most) };
  const sizes = [];
  while (scan.history.takenBytes < content.length) {
    const [{ piece }] = entries.take(Infinity, batchLimit({ ...device, signals: new Signals() }, scan), false);
    scan.history.takenBytes = piece.end;
    sizes.push(Math.round((piece.end - piece.start) / MiB));
  }
  return sizes;
}

await t.test('batches grow, and shrink again towards a known end', async (t) => {
  const sizes = batchesOf({ length: 2048 * MiB, ended: true });
  t.equal(sizes[0], 8);
  t.equal(Math.max(...sizes), 60);
  t.ok(Math.max(...sizes.slice(-3)) < 60 / 4, `${sizes}`);
  t.same(batchesOf({ length: 2048 * MiB, ended: false }).slice(-4, -1), [60, 60, 60]);
});

await t.test('large files can be taken ahead of small ones, and small ones ahead of large', async (t) => {
  const packer = new FilePacker();
  const sizes = { a: 1, b: 2, C: MiB, d: MiB - 1, E: 2 * MiB, F: MiB, g: 0 };
  for (const [name, size] of Object.entries(sizes))
    packer.add(name, 'plain', size, 1, { mtimeMs: 0, ctimeMs: 0, nonce: 0 });
  const list = { ...packer.take(), pathPrefix: '', namePrefix: '', index: 0 };
  const cutter = { cutFiles: ({ list }) => ({ start: 0, end: totalSizeOf(list), files: list }) };
  const take = (...kinds) => {
    const entries = new Entries(cutter, tuning, undefined);
    entries.add({ type: 'files', list });
    return kinds.map((kind) =>
      entries
        .take(Infinity, 60 * MiB, false, kind)
        .map(({ piece }) => piece.files.paths)
        .join(''),
    );
  };
  t.same(take('large', 'large', undefined), ['CEF', '', 'abdg']);
  t.same(take('small', undefined), ['abdg', 'CEF']);
  t.same(take(undefined), ['abCdEFg']);
});

await t.test('a set that has met dense hits begins its next scan with batches whose hits fit', async (t) => {
  const server = await startServer(t, { backend: 'cpu', workers: 1, tuning: { tableBytes: MiB / 4 } });
  const scan = async () =>
    (await server.scan([{ id: 'r', regex: 'key\\d' }], ['key1'.padEnd(100).repeat(6000)])).summary;
  const [first, second] = [await scan(), await scan()];
  t.same([first.hits, second.hits], [6000, 6000]);
  t.ok(first.telemetry.requeues > 0);
  t.equal(second.telemetry.requeues, 0);
});
