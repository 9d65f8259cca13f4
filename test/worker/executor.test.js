// Tasks as the queue sends them, and their results as a scan gets them.
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { KiB } from '../../dist/src/base/limits.js';
import * as hits from '../../dist/src/protocol/hit-table.js';
import { hiddenHashOf } from '../../dist/src/render/fingerprints.js';
import { executorFor, listPieceOf, pieceOf, writeFiles } from '../support/executor.js';
import { temporaryFolder } from '../support/server.js';

const { KEY, START, END, LINES, COLUMNS, cellOf, rowCountOf } = hits;
const RULES = [
  { id: 'a-word', literal: 'needle' },
  { id: 'b-key', regex: 'key=\\d+' },
];
const [WORD, NUMBER] = [0, 1];

function rowsOf(table, { firstRow = 0, looseEndRow = rowCountOf(table) } = {}, columns = [KEY, START, END]) {
  const rowAt = (_, i) => columns.map((column) => cellOf(table, firstRow + i, column));
  return Array.from({ length: looseEndRow - firstRow }, rowAt);
}

const spansOf = (table, rows) => rowsOf(table, rows, [START, END]).map((span) => span.join('-'));

function labelOf(table, row) {
  const text = hits.textOf(table, hits.textStartOf(table, row), cellOf(table, row, hits.JSON_END));
  return { ...JSON.parse(`{${text.slice(text.indexOf('"preview"'))}}`), fingerprint: hiddenHashOf(table, row) };
}

const fingerprintOf = (...words) => createHash('sha256').update(words.join('\0')).digest('hex').slice(0, 32);

await t.test('each scan in a batch gets a table of its own, as wide as it needs', async (t) => {
  const { batch, options } = executorFor(RULES);
  const [counted, revealed] = [options({ countOnly: true }), options({ reveal: true, revealSecret: true })];
  const { scans } = await batch([
    [pieceOf('key=1 needle', counted), pieceOf('needle nee', counted)],
    [pieceOf('dle', revealed), pieceOf('\né key=42', revealed)],
    [pieceOf('nothing', counted)],
  ]);
  t.same(
    scans.map(({ table }) => table.width),
    [hits.COUNTED_WIDTH, hits.DESCRIBED_WIDTH, hits.COUNTED_WIDTH],
  );
  t.same(
    scans.map(({ table }) => rowCountOf(table)),
    [3, 1, 0],
  );
  const [first, second] = scans;
  t.same(
    first.pieces.map((rows) => spansOf(first.table, rows)),
    [['6-12', '0-5'], ['0-6']],
    'by rule, then by start',
  );
  t.equal(first.table.text.length, 0, 'counting makes no text');
  t.same(rowsOf(second.table, second.pieces[0]), [], 'no match runs from one input into the next');
  t.same(rowsOf(second.table, second.pieces[1], [KEY, START, END, LINES, COLUMNS]), [[NUMBER, 4, 10, 1, 2]]);
  t.has(labelOf(second.table, 0), { text: 'key=42', fingerprint: fingerprintOf('b-key', 'input', 'key=42') });
});

await t.test('a list of files gives rows for those with hits, and skips for those that cannot be read', async (t) => {
  const { batch, options } = executorFor(RULES, { allow: [{ paths: ['excluded$'] }] });
  const folder = temporaryFolder(t);
  const texts = {
    excluded: 'needle',
    first: 'a needle',
    gone: 'needle',
    quiet: 'hay',
    empty: '',
    last: 'key=7 needle',
  };
  const list = listPieceOf(folder, writeFiles(folder, texts), options({ revealSecret: true }));
  rmSync(join(folder, 'gone'));
  const [{ table, pieces }] = (await batch([[list, pieceOf('  needle', list.options)]])).scans;
  const [{ rows, skips, ...counts }, after] = pieces;
  t.same(counts, { type: 'files', inputs: 5, bytes: 8 + 3 + 12 }, 'the excluded file is no input');
  t.same([...rows], [1, 0, 1, 5, 1, 3], 'files keep their places in the list');
  t.same(spansOf(table, { looseEndRow: 3 }), ['2-8', '6-12', '0-5']);
  t.equal(labelOf(table, 1).fingerprint, fingerprintOf('a-word', 'top/last', 'needle'));
  t.equal(skips.length, 1);
  t.match(skips[0], { file: 2, skip: { input: 'top/gone', code: 'unreadable', message: /ENOENT/ } });
  t.same(spansOf(table, after), ['2-8'], 'the piece after the list');

  const excluded = listPieceOf(folder, writeFiles(folder, { excluded: 'needle' }), options());
  const [alone] = (await batch([[excluded]])).scans;
  t.same(alone.pieces, [{ type: 'files', inputs: 0, bytes: 0, rows: new Uint32Array(), skips: [] }]);
});

await t.test('a sequential rule is followed at once in a whole input, and left open in any other piece', async (t) => {
  const { batch, options, set } = executorFor([{ id: 'r', regex: '(?:a\\Cb)?' }]);
  t.ok(set.regexes[0].isSequential);
  const text = 'axb é aab';
  const [{ table, pieces }] = (await batch([[pieceOf(text, options()), pieceOf(text, options(), { start: 3 })]])).scans;
  t.same([spansOf(table, pieces[0]), pieces[0].open], [['0-3', '7-10'], []]);
  t.same([spansOf(table, pieces[1]), pieces[1].open], [[], [[0, 3, 3]]]);
});

await t.test('a batch whose tables pass tableBytes is crowded', async (t) => {
  const { batch, options } = executorFor(RULES);
  // A small batch is not held to the limit.
  const piece = pieceOf('needle '.repeat(1000).padEnd(100 * KiB), options());
  const tableBytes = hits.byteLengthOf((await batch([[piece]])).scans[0].table);
  const crowded = await batch([[piece]], { tableBytes: tableBytes / 4 });
  t.equal(crowded.type, 'crowded');
  t.ok(crowded.excess > 1, 'more room would not do');
  t.equal((await batch([[piece]], { tableBytes: tableBytes - 1 })).type, 'crowded', 'no hit is dropped to make it fit');
  t.equal((await batch([[piece], [piece]], { tableBytes })).type, 'crowded', 'scans share the room');
  t.equal(rowCountOf((await batch([[piece]], { tableBytes })).scans[0].table), 1000, 'just at the limit');
  const small = pieceOf('needle '.repeat(1000), piece.options);
  t.equal(rowCountOf((await batch([[small]], { tableBytes: 1 })).scans[0].table), 1000);
});

await t.test('a piece that wants more bytes leaves the rows of the others intact', async (t) => {
  const { batch, options } = executorFor(RULES);
  const revealed = options({ reveal: true });
  // Its first hit is written. The line of its second has not ended, so that cannot be revealed yet.
  const text = `needle\nneedle ${'.'.repeat(50)}`;
  const unfinished = pieceOf(text, revealed, { end: 14, isFinal: false });
  const others = ['key=1', 'a key=22', 'a b key=333'].map((text) => pieceOf(text, revealed));
  const { scans } = await batch([[others[0], unfinished, others[1]], [others[2]]]);
  const [wanting] = scans[0].pieces.splice(1, 1);
  t.equal(wanting.type, 'wanting');
  t.ok(wanting.needed > text.length);
  const found = scans.flatMap(({ table, pieces }) =>
    pieces.map((rows) => `${spansOf(table, rows)} ${labelOf(table, rows.firstRow).text}`),
  );
  t.same(found, ['0-5 key=1', '2-8 key=22', '4-11 key=333']);
  const [again] = (await batch([[pieceOf(`${text}\n`, revealed, { end: 14 })]])).scans;
  t.same(spansOf(again.table, again.pieces[0]), ['0-6', '7-13'], 'with those bytes, it has all its hits');
});

await t.test('a follow task finishes a match that its piece left open', async (t) => {
  const { batch, follow, options } = executorFor(RULES);
  const text = `.. key=${'7'.repeat(5000)} key=8`;
  const arrived = pieceOf(text.slice(0, 1000), options(), { end: 10, isFinal: false });
  const [{ open }] = (await batch([[arrived]])).scans[0].pieces;
  const [, cursor] = open.find(([rule]) => rule === NUMBER);
  t.ok(cursor <= 3);

  const request = { rule: NUMBER, cursor, until: text.length };
  const waiting = await follow(arrived, request);
  t.same([waiting.type, rowsOf(waiting.hits), waiting.cursor], ['followed', [], cursor]);
  t.ok(waiting.paused, 'it pauses where the bytes end');
  const done = await follow(pieceOf(text, options(), { end: 10 }), { ...request, paused: waiting.paused });
  t.same([rowsOf(done.hits), done.paused], [[[NUMBER, 3, 5007]], undefined], "a later piece's match is not taken");
  t.ok(done.cursor >= 5007 && done.cursor <= 5008, 'and not passed over');

  const source = { kind: 'file', path: join(temporaryFolder(t), 'gone'), inode: 1 };
  t.match(await follow({ ...arrived, source }, request), { type: 'unreadable', message: /ENOENT/ });
});

await t.test('offsets beyond 32 bits are exact', async (t) => {
  const { batch, follow, options } = executorFor(RULES);
  for (const at of [2 ** 31 - 3, 2 ** 32 - 3, 2 ** 40 + 1]) {
    const piece = pieceOf(`${'.'.repeat(100)}needle key=1`, options(), { offset: at - 100, start: at - 10 });
    const expected = [
      [WORD, at, at + 6],
      [NUMBER, at + 7, at + 12],
    ];
    const [{ table }] = (await batch([[piece]])).scans;
    t.same(rowsOf(table), expected);
    t.same(rowsOf(table, {}, [KEY, hits.HIT_START, hits.HIT_END]), expected);
    t.same(rowsOf((await follow(piece, { rule: NUMBER, cursor: at, until: piece.end })).hits), [expected[1]]);
  }
});
