import t from 'tap';
import { follow } from '../../dist/src/worker/follow.js';
import { HitTableBuilder } from '../../dist/src/worker/table-builder.js';
import { REPORTED } from '../../dist/src/protocol/hit-table.js';
import { Joiner } from '../../dist/src/scan/join.js';
import { Matchers } from '../../dist/src/worker/matchers.js';
import { DEFAULT_LIMITS } from '../../dist/src/base/limits.js';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { compileRules } from '../../dist/src/rules/compile.js';
import { spansOf, startServer } from '../support/server.js';

await t.test('the end of the input is not read again for each piece', async (t) => {
  const source = { json: JSON.stringify([{ id: 'r', regex: 'a[^z]*z|a' }]) };
  const { set } = compileRules({ source, skipInvalid: false, limits: DEFAULT_LIMITS });
  const matchers = new Matchers(set);
  const bytes = Buffer.alloc(100_000, 'a'.padEnd(1500));
  const haystack = Haystack.of({ bytes, origin: 0, start: 0, end: bytes.length }, true);
  const joiner = new Joiner();
  let [hitCount, bytesRead] = [0, 0];
  for (let start = 0; start < bytes.length; start += 1000) {
    const table = new HitTableBuilder(false, Infinity).finish();
    const piece = { start, end: start + 1000, table, firstRow: 0, endRow: 0, looseEndRow: 0, open: [[0, start]] };
    const follower = {
      async follow(request) {
        const hits = new HitTableBuilder(false, Infinity);
        const sink = { add: (rule, from, to) => (hits.addRow(rule, from, to, REPORTED), to) };
        const result = follow(request, piece.end, haystack, matchers, sink);
        bytesRead += result.reach - request.cursor;
        return { ...result, hits: hits.finish() };
      },
    };
    for await (const { settled } of joiner.join(piece, follower)) {
      for (const { firstRow, endRow } of settled) hitCount += endRow - firstRow;
    }
  }
  t.equal(hitCount, 67);
  t.ok(bytesRead < 5 * bytes.length, `${bytesRead} bytes were read`);
});

await t.test('what one piece learns of dead ends loses no match in the next', async (t) => {
  const server = await startServer(t);
  const regex = 'a[^z]*z|b[^y\\n]*y|c(?:..)*x|[abc]';
  const lines = ['a b c', 'b c  c a', 'a  b', 'c', 'b'];
  const text = Array.from({ length: 40 }, (_, i) => lines[i % 5].padEnd(300 + i) + ('  y  x \n'[i % 11] ?? '')).join(
    '',
  );
  const expected = [...text.matchAll(new RegExp(regex, 'g'))].map(({ 0: hit, index }) => [index, index + hit.length]);
  for (const batchBytes of [101, 700, 3000]) {
    server.service.tuning = { ...server.service.tuning, batchBytes, marginBytes: 0 };
    t.same(spansOf(await server.scan([{ id: 'r', regex }], [text])), expected, `pieces of ${batchBytes}`);
  }
});
