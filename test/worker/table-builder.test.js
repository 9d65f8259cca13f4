import t from 'tap';
import { cellOf, END, REPORTED, rowCountOf, START } from '../../dist/src/protocol/hit-table.js';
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
