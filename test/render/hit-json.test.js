import t from 'tap';
import { DESCRIBED_WIDTH, HAS_SECRET, REPORTED } from '../../dist/src/protocol/hit-table.js';
import { phraseOf } from '../../dist/src/render/byte-writer.js';
import { HitJson } from '../../dist/src/render/hit-json.js';
import { Output } from '../../dist/src/render/output.js';

const RULE = { opening: phraseOf('"ruleId":"r"'), notes: phraseOf(',"severity":"low"') };
const hex = (number) => (number >>> 0).toString(16).padStart(8, '0');

await t.test('numbers and texts of every length are written as JSON.stringify writes them', async (t) => {
  const powers = Array.from({ length: 16 }, (_, i) => 10 ** i);
  const values = [...powers.flatMap((power) => [power - 1, power, Math.floor(power * Math.E)]), 2 ** 32, 2 ** 52];
  const [cells, hits] = [[], []];
  let text = '';
  for (const [i, n] of values.entries()) {
    const preview = 'x'.repeat(i === 7 ? 300_000 : i);
    text += `\x01${'a'.repeat(16)}","preview":"${preview}"`;
    cells.push(0, n, n, REPORTED | HAS_SECRET, n, n + 1, n, n, n, n, n, n + 1, text.length, (text += 'secret').length);
    const [line, column] = [n + 6, n > 0 ? n + 1 : 8];
    hits.push({
      ...{ ruleId: 'r', input: 'é"', inputIndex: 3, start: n, end: n + 1 },
      ...{ line, column, endLine: line, endColumn: column, fingerprint: 'a'.repeat(16) + hex(line) + hex(column) },
      ...{ preview, secret: { start: n, end: n + 1 }, severity: 'low', commit: 'c' },
    });
  }
  const table = { numbers: Float64Array.from(cells), width: DESCRIBED_WIDTH, text: Buffer.from(text) };
  for (const type of ['application/json', 'application/x-ndjson', 'text/event-stream']) {
    const seq = type === 'application/json' ? 0 : 99_999_990;
    const output = new Output(type, { seq });
    const json = new HitJson(output, { name: 'é"', index: 3 }, 'c');
    for (let row = 0, count; row < hits.length; row += count) {
      count = json.stepOf(table, row, hits.length - row, RULE);
      json.write(table, row, count, RULE, { lines: 5, columns: 7 });
    }
    t.ok(output.take().equals(new Output(type, { seq }).hits(hits).take()), type);
  }
});
