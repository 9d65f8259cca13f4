import t from 'tap';
import { cellOf, DROPPED, END, FLAGS, REPORTED, rowCountOf, START } from '../../dist/src/protocol/hit-table.js';
import { HitTableBuilder } from '../../dist/src/worker/table-builder.js';

await t.test('a table takes 64 bits only if an offset needs them, wherever its row is', async (t) => {
  for (const describes of [false, true]) {
    for (const far of [1000, 2 ** 32, 2 ** 32 + 5, Number.MAX_SAFE_INTEGER]) {
      // Enough rows for the table to grow after the far one.
      const ends = Array.from({ length: 100 }, (_, row) => (row === 2 ? far : 10 + row));
      const builder = new HitTableBuilder(describes, Infinity);
      for (const end of ends) builder.addRow(0, end - 3, end, REPORTED);
      const table = builder.finish();
      const columnOf = (column) => Array.from({ length: rowCountOf(table) }, (_, row) => cellOf(table, row, column));
      t.same([columnOf(START), columnOf(END)], [ends.map((end) => end - 3), ends]);
      t.equal(table.numbers.BYTES_PER_ELEMENT, far === 1000 ? 4 : 8);
    }
  }
});

await t.test('of described matches, only dropped ones in sequence share a row, and none near the cut', async (t) => {
  const builder = new HitTableBuilder(true, Infinity);
  builder.mergeRowsFrom(20);
  const verdicts = [DROPPED, DROPPED, DROPPED, DROPPED, REPORTED, REPORTED, DROPPED];
  verdicts.forEach((flags, i) => builder.addRow(0, 10 * i, 10 * i + 5, flags));
  builder.addRow(1, 70, 75, DROPPED);
  const table = builder.finish();
  t.same(
    Array.from({ length: rowCountOf(table) }, (_, row) =>
      [START, END, FLAGS].map((column) => cellOf(table, row, column)),
    ),
    [
      [0, 5, DROPPED],
      [10, 15, DROPPED],
      [20, 35, DROPPED],
      [40, 45, REPORTED],
      [50, 55, REPORTED],
      [60, 65, DROPPED],
      [70, 75, DROPPED],
    ],
  );
});
