// Documents through the whole service. documents/make.py made the files, in which each token tells where it was put.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { memoryForThread, withMemory } from '../../dist/src/inputs/documents/memory.js';
import { tarEntry, tarOf, zipOf } from '../support/archives.js';
import { putDataset } from '../support/datasets.js';
import { docxOf, fixture, lineOf, paragraphOf, pdfOf, streamOf, xmlOf } from '../support/documents.js';
import { runs } from '../support/generators.js';
import { bytesOf, KiB, MiB, spoolEmpties } from '../support/requests.js';
import { inChunks, startServer, temporaryFolder, TOKEN, TOKEN_RULE, usualTuning } from '../support/server.js';

const root = temporaryFolder(t);
const server = await startServer(t, { roots: [root] });
await server.put('token', TOKEN_RULE);
await server.put('word', { id: 'W', regex: '\\btok_[a-z0-9]{8}\\b' });

const skipsOf = ({ summary }) => summary.skipped.map(({ input, code }) => `${input.slice(1)}: ${code}`);
const hitsOf = ({ hits }) => hits.map(({ input, text }) => `${input.slice(1)} ${text.slice(4)}`);
const scan = (bytes, set = 'token', at = server) => at.upload(`${set}?name=a&reveal=true`, bytes);
async function check(t, bytes, hits, skips = [], message = undefined) {
  const answer = await scan(bytes);
  t.strictSame([hitsOf(answer).sort(), skipsOf(answer)], [hits.toSorted(), skips], message);
  return answer;
}

const within = (path, hits) => hits.map((hit) => `!${path}${hit}`);
const SHEETS = ['!Sheet1 sheet100', '!R&D sheet200'];
const WORKBOOK = [...SHEETS, '!docProps/core.xml title000'];
const PDF = [
  '!page-1 header00',
  '!page-2 header00',
  '!page-2 whole000',
  '!page-2 body0000',
  '!app.env.gz attached',
  '!metadata title000',
];
const BODY = ['!document whole000', '!document body0000'];
const DECODED = ['!headers subject0', '!body body0000', '!app.env.gz attached', ...within('book.xlsx', WORKBOOK)];
const ROWS = ['!rows nested00', '!rows binary00', '!rows row30000'];
const FILES = {
  'report.pdf': PDF,
  'restricted.pdf': PDF,
  'report.docx': [...BODY, '!header1 header00', '!comments comment0', '!docProps/core.xml title000'],
  'report.odt': [...BODY, '!styles header00', '!document comment0', '!meta.xml title000'],
  'report.rtf': [...BODY, '!document header00', ' title000'],
  'report.fodt': [...BODY, '!document header00', '!document comment0', ' title000'],
  'report.xml': [...BODY, '!document header00', '!document comment0', ' title000'],
  'book.xlsx': WORKBOOK,
  'book.ods': [...SHEETS, '!meta.xml title000'],
  'talk.pptx': ['!slide-2 slide200', '!notes-2 notes200', '!docProps/core.xml title000'],
  'talk.odp': ['!slide-2 slide200', '!slide-2 notes200', '!meta.xml title000'],
  'letter.eml': [' header00', ' plain000', ...DECODED],
  'inbox.mbox': [' first000', ' header00', ' plain000', ...within('message-2', DECODED)],
  ...Object.fromEntries(['none', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4'].map((codec) => [`${codec}.parquet`, ROWS])),
  'files.parquet': ['!row-1/file gzipcell', '!row-2/file!b.txt zipcell0', '!rows plain000'],
  'unused.parquet': [' unused00', ' metadata'],
};

await t.test('each token is found once, where a person would look', async (t) => {
  for (const [name, hits] of Object.entries(FILES)) {
    await check(t, fixture(name), hits, [], name);
    writeFileSync(join(root, name), fixture(name));
  }
  const all = Object.entries(FILES).flatMap(([name, hits]) => within(name, hits));
  await check(
    t,
    gzipSync(tarOf(...Object.keys(FILES).map((name) => tarEntry(name, fixture(name))))),
    all,
    [],
    'nested',
  );
  const folder = await server.scan('token', [{ path: '.', name: 'a' }], { reveal: true });
  t.strictSame(hitsOf(folder).sort(), all.map((hit) => hit.replace('!', '/')).sort(), 'in a folder');
  t.strictSame(hitsOf(await scan(inChunks(fixture('inbox.mbox'), 600))), hitsOf(await scan(fixture('inbox.mbox'))));
  await spoolEmpties(t, server);
});

await t.test('runs are joined, and lines are a sheet’s rows', async (t) => {
  for (const name of ['report.docx', 'report.odt', 'report.pdf', 'report.rtf'])
    t.strictSame(
      (await scan(fixture(name), 'pii')).hits.filter(({ ruleId }) => ruleId.includes('ssn')).map(({ text }) => text),
      ['536-41-7285'],
      name,
    );
  await server.put('row', { id: 'R', regex: '(?m)^(\\té & tok_sheet100|tok_sheet200\\t536417285)$|"536417285"' });
  for (const name of ['book.xlsx', 'book.ods'])
    t.strictSame(
      (await scan(fixture(name), 'row')).hits.map(({ line }) => line),
      [3, 2],
      name,
    );
});

const inTags = (tag, items, inside) => items.map((item) => `<${tag}>${inside(item)}</${tag}>`).join('');
const tableOf = (rows, row, cell, inside) => inTags(row, rows, (cells) => inTags(cell, cells, inside));
const TABLE_WRITERS = {
  // Excel leaves out the empty cells at the end of a row.
  xlsx: (rows) => {
    const short = rows.map((cells) => cells.slice(0, cells.findLastIndex(Boolean) + 1));
    const content = xmlOf(tableOf(short, 'row', 'c', (text) => `<t>${text.replaceAll('\f', '_x000C_')}</t>`));
    return zipOf([{ name: 'xl/worksheets/sheet1.xml', content }]);
  },
  docx: (rows) =>
    docxOf(
      tableOf(rows, 'w:tr', 'w:tc', (text) =>
        text
          .split('\n')
          .map((line) => paragraphOf(line))
          .join(''),
      ),
    ),
  ods: (rows) => {
    const table = tableOf(rows, 'table-row', 'table-cell', (text) => inTags('p', text.split('\n'), String));
    const content = `<a xmlns="urn:oasis:names:tc:opendocument"><spreadsheet><table>${table}</table></spreadsheet></a>`;
    return zipOf([{ name: 'content.xml', content }]);
  },
};
const AWKWARD_CELLS = [
  ...['', 'ok', '"', '""', ' "as said', '5" nail', 'said "call me"', '"a" "b', "x,'", 'time: noon', 'a,"b'],
  ...['a,b,c,d,e,f,g', 'a\tb\tc\td\te\tf\tg', '1 High St\nBath', '"The Elms"\nBath', '"\n"', '\f', '\va\n\x1f'],
  'a line\n'.repeat(12),
  `{\n\t"a": "b,c,d,e,f,g,h",\n\t\t"key": "${TOKEN}"\n}`,
];

await t.test('whatever its cells hold, a table’s values stay in their columns', async (t) => {
  const rules = [
    TOKEN_RULE,
    { id: 'pin', regex: '\\bpin\\b', column: true },
    { id: 'door', regex: '\\b\\d{6}\\b', context: { fieldWords: ['door'] } },
  ];
  await server.call('PUT', '/v1/rulesets/cells', { rules });
  const usual = usualTuning(t, server);
  const names = fc.shuffledSubarray(['pin', 'door', 'note', 'size (")', 'a "long"\nname'], { minLength: 5 });
  const cells = fc.array(fc.constantFrom(...AWKWARD_CELLS), { minLength: 5, maxLength: 5 });
  const format = fc.constantFrom(...Object.keys(TABLE_WRITERS));
  const table = fc.array(cells, { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(format, names, table, fc.boolean(), async (format, names, table, isCut) => {
    // A first cell with lines and quotes has no marks, so it cannot be a name.
    fc.pre(!names[0].includes('\n'));
    const valueOf = (name, cell, row) => ({ pin: `p${row}`, door: `70000${row}` })[name] ?? cell;
    const rows = table.map((cells, row) => cells.map((cell, i) => valueOf(names[i], cell, row)));
    server.service.tuning = isCut ? { ...usual, batchBytes: 150, marginBytes: 0 } : usual;
    const { hits } = await scan(TABLE_WRITERS[format]([names, ...rows]), 'cells');
    const expected = rows.flatMap((cells) =>
      cells.flatMap((cell, i) =>
        cell.includes(TOKEN) ? TOKEN : /^(?:pin|door)$/.test(names[i]) ? `${names[i]} ${cell}` : [],
      ),
    );
    assert.deepEqual(
      hits.map(({ field, text }) => (text === TOKEN ? text : `${field} ${text}`)),
      expected,
    );
  });
  await t.resolves(fc.assert(property, runs(40)));
});

await t.test('hits keep their lines and columns after a cell of several lines, however long', async (t) => {
  const rows = [
    ['#', 'address', 'ssn', 'password', 'note'],
    ['1', '1 High St\nBath', '536417285', 'sunshine'],
    ['2', '"The Elms"\nBath', '536417286', 'moonlight', '"'],
    ['3', `"${'a line\n'.repeat(5000)}`, '536417287', 'two\nlines'],
  ];
  const { hits } = await scan(TABLE_WRITERS.xlsx(rows), 'secrets,pii');
  t.strictSame(
    hits.map(({ field, text, line, column }) => `${field} ${text} ${line}:${column}`),
    [
      ...['ssn 536417285 4:3', 'password sunshine 4:13', 'ssn 536417286 7:3', 'password moonlight 7:13'],
      ...['ssn 536417287 5009:3', 'password two\nlines 5009:14'],
    ],
  );
  writeFileSync(join(root, 'cells.xlsx'), TABLE_WRITERS.xlsx(rows));
  await putDataset(server, 'cells', [{ path: 'cells.xlsx' }]);
  t.equal((await server.scan('secrets,pii', [{ dataset: 'cells' }])).hits.length, hits.length, 'in a dataset');
});

await t.test('cut in half or with bytes flipped, a document gives its hits or a skip', async (t) => {
  for (const name of ['report.pdf', 'report.docx', 'book.xlsx', 'talk.pptx', 'book.ods', 'gzip.parquet']) {
    const bytes = fixture(name);
    t.equal((await scan(bytes.subarray(0, bytes.length >> 1))).summary.status, 'partial', `half of ${name}`);
    const wanted = new Set(FILES[name].map((hit) => hit.split(' ')[1]));
    for (let step = 1; step < 6; step++) {
      const at = Math.floor((bytes.length * step) / 6);
      const { hits, summary } = await scan(Buffer.from(bytes.map((byte, i) => (i >= at && i < at + 4 ? ~byte : byte))));
      const found = new Set(hits.map(({ text }) => text.slice(4)));
      t.ok(summary.status === 'partial' || [...wanted].every((token) => found.has(token)), `${name} at ${at}`);
    }
  }
});

await t.test('a Parquet bomb is refused by what its footer says', async (t) => {
  const { summary } = await scan(fixture('bomb.parquet'));
  t.match(summary, { hits: 1, skipped: [{ code: 'limit', message: /a thousand times its size/ }] });
});

await t.test('PDF', async (t) => {
  await check(t, fixture('locked.pdf'), [], [': encrypted']);
  await check(
    t,
    fixture('scan.pdf'),
    ['!page-1 page1000', '!metadata title000'],
    ['!page-2: unsupported'],
    'a picture, and a blank page',
  );
  for (const start of ['\r\n ', '\ufeff', 'HTTP/1.1 200 OK\r\n\r\n', 'junk\n'.repeat(400)])
    await check(t, bytesOf(start, fixture('report.pdf')), PDF, [], 'after other bytes');
  const inline = 'q 600 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q';
  await check(t, pdfOf([streamOf(inline)]), [], ['!page-1: unsupported'], 'an inline picture');
  await check(
    t,
    pdfOf([streamOf(lineOf(`${'wide '.repeat(40)}tok_offpage0`))]),
    ['!page-1 offpage0'],
    [],
    'beyond the edge',
  );
  const font =
    '/Subtype/Type0/BaseFont/Ryumin/Encoding/90ms-RKSJ-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/Ryumin/FontDescriptor<</FontName/Ryumin/Flags 4>>>>]';
  t.equal((await scan(pdfOf([streamOf(lineOf(TOKEN))], { font }))).summary.status, 'partial', 'an unknown encoding');

  const hex = (text) => `<${Buffer.from(text).toString('hex')}>`;
  const bytes = pdfOf([streamOf(`% tok_comment0\n${lineOf('tok_page1000')}`, { isPacked: false })], {
    objects: [
      `<</Title(tok_title000)/Own${hex('tok_custom00')}>>`,
      streamOf('tok_attached', { isPacked: false }),
      streamOf('run("tok_script00")'),
      '(tok_orphan00)',
      `<</Subtype/Widget/FT/Tx/T(key)/V${hex('tok_field000')}/Rect[0 0 9 9]>>`,
      streamOf('tok_pinned00'),
      `<</Title${hex('tok_outline0')}>>`,
    ],
    trailer: '/Info 3 0 R',
    catalog:
      '/Names<</EmbeddedFiles<</Names[(b)<</F(b.txt)/EF<</F 4 0 R>>>>]>>>>/OpenAction<</S/JavaScript/JS 5 0 R>>/AcroForm<</Fields[7 0 R]>>/Outlines<</First 9 0 R>>',
    page: `/Annots[7 0 R<</Subtype/Text/Rect[0 0 9 9]/Contents${hex('tok_note0000')}>><</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI${hex('https://a.test/tok_link0000')}>>>><</Subtype/FileAttachment/Rect[0 0 9 9]/FS<</F(c.txt)/EF<</F 8 0 R>>>>>>]`,
  });
  const raw = ['title000', 'orphan00', 'comment0'];
  const { hits } = await check(t, bytes, [
    ...raw.map((word) => ` ${word}`),
    ...['page1000', 'field000', 'note0000', 'link0000'].map((word) => `!page-1 ${word}`),
    ...['custom00', 'script00', 'outline0'].map((word) => `!metadata ${word}`),
    '!b.txt attached',
    '!c.txt pinned00',
  ]);
  t.strictSame(
    hits.slice(-3).map(({ start }) => start),
    raw.map((word) => bytes.indexOf(`tok_${word}`)),
  );
});

await t.test('words that the layout of a PDF takes apart', async (t) => {
  const linesOf = (...lines) => `BT /F 12 Tf 14 TL 20 700 Td ${lines.map((line) => `(${line}) Tj T*`).join(' ')} ET`;
  const pages = [
    linesOf('key:tok_wr4p', 'p3d0 b'),
    linesOf('key:tok_sh0rte', 'nd'),
    `2 Tc ${lineOf('tok_spaced00')}`,
    linesOf('tok_l1sted01', 'tok_l1sted02', 'More text'),
  ];
  await check(t, pdfOf(pages.map((page) => streamOf(page))), [
    '!page-1 wr4pp3d0',
    '!page-2 sh0rtend',
    '!page-3 spaced00',
    '!page-4 l1sted01',
    '!page-4 l1sted02',
  ]);
});

await t.test('RTF', async (t) => {
  const body = "tok_li\r\nne0000\\par tok\\'5f\\u98?yte{\\*\\bkmkstart x}0000\\par{\\pict\\bin1 {}tok_{\\b after000}";
  await check(
    t,
    `{\\rtf1 ${body}}`,
    ['line0000', 'byte0000', 'after000'].map((word) => `!document ${word}`),
  );
  await check(t, '{\\rtf1{\\object{\\*\\objdata 0105}}}', [], [': unsupported']);
});

await t.test('what earlier revisions of a PDF had is found, once', async (t) => {
  /** Saves it again with other content for the second page. */
  function revised(bytes, text) {
    const object = bytesOf('6 0 obj\n', streamOf(lineOf(text)), '\nendobj\n');
    const [, previous] = /(\d+)\n%%EOF\n$/.exec(bytes.toString('latin1'));
    const table = `xref\n6 1\n${String(bytes.length).padStart(10, '0')} 00000 n \n`;
    const end = `trailer\n<</Size 7/Root 1 0 R/Prev ${previous}>>\nstartxref\n${bytes.length + object.length}\n%%EOF\n`;
    return bytesOf(bytes, object, table, end);
  }
  const first = pdfOf([streamOf(lineOf('tok_always00')), streamOf(lineOf('tok_first000'))]);
  const third = revised(revised(first, 'tok_second00'), 'removed');
  await check(t, third, ['!page-1 always00', '!revision-1!page-2 first000', '!revision-2!page-2 second00']);
  await check(t, Array(80).fill('removed').reduce(revised, first), ['!page-1 always00'], [': limit'], 'too many');
});

await t.test('what the text leaves out of an Office file is scanned in its XML', async (t) => {
  const left =
    '<w:p><w:instrText>tok_field000</w:instrText><w:delText>tok_deleted0</w:delText><w:x a="tok_value000"/></w:p>';
  await check(
    t,
    docxOf(left),
    ['field000', 'deleted0', 'value000'].map((word) => `!word/document.xml ${word}`),
  );
  t.strictSame(
    hitsOf(await scan(docxOf(paragraphOf('Key', TOKEN)), 'word')),
    ['!word/document.xml ab12cd34'],
    'a match that joining hides',
  );
  const cells =
    '<row><c t="s"><v>1</v></c><c><f>"tok_formula0"</f></c><c t="inlineStr"><is><t>tok_inline00</t></is></c></row>';
  const workbook = zipOf([
    { name: 'xl/worksheets/b.xml', content: xmlOf(cells) },
    { name: 'xl/sharedStrings.xml', content: xmlOf('<si><t>tok_unused00</t></si><si><t>tok_shared00</t></si>') },
  ]);
  await check(t, workbook, [
    '!worksheets/b shared00',
    '!worksheets/b inline00',
    '!xl/worksheets/b.xml formula0',
    '!xl/sharedStrings.xml unused00',
  ]);
  await check(
    t,
    zipOf([{ name: 'content.xml', content: `<p>${TOKEN}</p>` }]),
    ['!content.xml ab12cd34'],
    [],
    'another zip',
  );
  const split = xmlOf(paragraphOf('tok_sp', 'lit000'));
  await check(t, zipOf([{ name: 'word\\document.xml', content: split }]), ['!document split000'], [], 'a backslash');
  const wide = zipOf([{ name: 'word/document.xml', content: Buffer.from(`\ufeff${split}`, 'utf16le') }]);
  await check(t, wide, [], ['!word/document.xml: unsupported'], 'UTF-16');
  await check(t, zipOf([{ name: 'xl/workbook.bin', content: 'x' }]), [], [': unsupported']);
  const manifest = '<m xmlns:m="urn:oasis:names:tc:opendocument"><m:encryption-data/></m>';
  await check(t, zipOf([{ name: 'META-INF/manifest.xml', content: manifest }]), [], [': encrypted']);
});

await t.test('text that only looks like e-mail keeps its name, offsets, lines and counts', async (t) => {
  await server.put('both', TOKEN_RULE, { id: 'H', hex: '74 6f 6b 5f' });
  const starts = [
    'From here on\n',
    'From a Mon 10:00\nlevel: 1\n',
    'Date: today\nFrom: cron\n',
    'Received: 3\nContent-Disposition: x\n',
  ];
  for (const start of starts) {
    const text = Buffer.from(`${start}${TOKEN}\n\nFrom b Tue 11:00\né ${TOKEN}\0`);
    const [opened, plain] = [await scan(text, 'both'), await server.upload('both?name=a&reveal=true&decode=bom', text)];
    const sorted = ({ hits }) => hits.map((hit) => JSON.stringify({ ...hit, seq: 0 })).sort();
    t.strictSame(sorted(opened), sorted(plain), start);
    t.has(opened.summary, { status: 'complete', inputs: 1, bytes: text.length, hits: 4 });
  }
});

await t.test('e-mail', async (t) => {
  const mailOf = (headers, body) => bytesOf(`MIME-Version: 1.0\n${headers}\n\n`, body);
  await check(t, mailOf('Content-Transfer-Encoding: base64', `T=${TOKEN}`), [' ab12cd34'], [], 'not what it says');
  const encoded = mailOf('Content-Transfer-Encoding: base64', `${btoa(TOKEN)}\n\n`);
  await check(
    t,
    bytesOf('From \r\n', encoded, 'From b\n', encoded),
    ['!message-1!body ab12cd34', '!message-2!body ab12cd34'],
    [],
    'no times',
  );
  for (const start of [
    '\ufeff',
    '1234      \n',
    'X-Filter: passed\n'.repeat(40),
    `To: ${'a@corp.test,\n '.repeat(50)}b\n`,
  ])
    await check(t, bytesOf(start, encoded), ['!body ab12cd34'], [], 'other first lines');
  const wide = Buffer.from(TOKEN, 'utf16le').toString('base64');
  await check(t, mailOf('Content-Type: text/plain; charset=utf-16le\nContent-Transfer-Encoding: base64', wide), [
    '!body ab12cd34',
  ]);
  await check(t, mailOf('Content-Type: text/plain; charset=utf-16', TOKEN), [' ab12cd34'], [], 'not UTF-16');
  const json = 'Content-Type: application/json';
  await check(t, mailOf(json, `{}\n${TOKEN}`), [' ab12cd34'], [], 'plain text of another type');
  await check(t, mailOf(`${json}\n${'key: value\n'.repeat(20_000)}a: ${TOKEN}`, ''), [' ab12cd34'], [], 'long headers');
  await server.put('assigned', { id: 'A', regex: 'key=A7f3\\b' });
  const quoted = 'Content-Transfer-Encoding: quoted-printable';
  for (const [headers, body] of [
    [quoted, 'hi=20there\n\nkey=A7f3\n'],
    [quoted, 'key=A7f3=\nabc\n'],
    ['Content-Type: text/plain; charset=utf-16le', 'h\0i\0\nkey=A7f3\n'],
  ])
    t.strictSame(hitsOf(await scan(mailOf(headers, body), 'assigned')), [' A7f3'], 'a match that decoding garbles');
  await check(t, mailOf('Content-Transfer-Encoding: x-uuencode', 'begin'), [], ['!body: unsupported']);
  await check(t, mailOf('Content-Type: application/pgp-encrypted', 'Version: 1'), [], ['!attachment: encrypted']);
  await check(
    t,
    mailOf('Content-Type: message/rfc822', fixture('letter.eml')),
    within('attachment', FILES['letter.eml']),
    [],
    'forwarded',
  );
  const answer = await server.upload(
    'token?name=a&decode=archive,base64',
    mailOf('Content-Transfer-Encoding: base64', btoa(`key: ${TOKEN}`)),
  );
  t.equal(answer.hits.length, 1, 'the base64 layer does not find it again');
});

await t.test('limits', async (t) => {
  const strict = await startServer(t, { limits: { maxDocument: 8 * KiB } });
  await strict.put('token', TOKEN_RULE);
  const padding = ' '.repeat(600 * KiB);
  const large = {
    ' ab12cd34': [bytesOf(fixture('report.pdf'), padding, TOKEN), ': limit'],
    '!word/document.xml ab12cd34': [docxOf(padding + paragraphOf(TOKEN)), '!word/document.xml: limit'],
  };
  for (const [hit, [bytes, skip]] of Object.entries(large)) {
    const answer = await scan(bytes, 'token', strict);
    t.strictSame([hitsOf(answer), skipsOf(answer)], [[hit], [skip]]);
  }
  const mbox = await scan(bytesOf(fixture('inbox.mbox'), padding, `\nFrom c Tue 11:00\nTo: ${TOKEN}`), 'token', strict);
  t.strictSame(
    [hitsOf(mbox), skipsOf(mbox)],
    [[' first000', ' header00', ' plain000', ' ab12cd34'], ['!message-2: limit']],
  );
  const bomb = await scan(pdfOf([streamOf(padding)], { objects: [`(${TOKEN})`] }), 'token', strict);
  t.strictSame([hitsOf(bomb), skipsOf(bomb)], [[' ab12cd34'], [': limit']], 'a stream that inflates too far');
  const repeated = zipOf([
    { name: 'xl/worksheets/b.xml', content: xmlOf(`<row>${'<c t="s"><v>0</v></c>'.repeat(99)}</row>`) },
    { name: 'xl/sharedStrings.xml', content: xmlOf(`<si><t>${TOKEN}${' '.repeat(KiB)}</t></si>`) },
  ]);
  const answer = await scan(repeated, 'token', strict);
  t.strictSame([hitsOf(answer), skipsOf(answer)], [['!xl/sharedStrings.xml ab12cd34'], [': limit']], 'too much text');
});

await t.test('a document that takes too long or too much memory is a skip, and harms no other', async (t) => {
  const hasty = await startServer(t, { limits: { documentTimeout: 1 } });
  await hasty.put('token', TOKEN_RULE);
  const late = await scan(docxOf(paragraphOf(TOKEN).padEnd(MiB) + '<a/>'.repeat(MiB)), 'token', hasty);
  t.strictSame([hitsOf(late), skipsOf(late)], [['!word/document.xml ab12cd34'], [': limit']]);

  // One deflate block of spaces, many times over, and deflated again.
  const block = deflateSync(Buffer.alloc(16 * MiB, ' '), { finishFlush: 3 });
  const data = deflateSync(bytesOf(block, ...Array(256).fill(block.subarray(2))));
  const stream = bytesOf(`<</Length ${data.length}/Filter[/FlateDecode/FlateDecode]>>\nstream\n`, data, '\nendstream');
  const both = tarOf(
    tarEntry('bomb', pdfOf([stream], { objects: [`(${TOKEN})`] })),
    tarEntry('next', fixture('report.pdf')),
  );
  await check(t, both, ['!bomb ab12cd34', ...within('next', PDF)], ['!bomb: limit']);
});

await t.test('documents take turns within the memory that all may have', async (t) => {
  const memory = memoryForThread();
  const events = [];
  const read = (name, size) =>
    withMemory(memory, size * MiB, 10 * MiB, async () => {
      events.push(`+${name}`);
      await sleep(20);
      events.push(`-${name}`);
    });
  await Promise.all([read('a', 4), read('b', 4), read('large', 10), read('c', 1)]);
  t.strictSame(events, ['+a', '+b', '-a', '-b', '+large', '-large', '+c', '-c']);

  const tight = await startServer(t, { limits: { maxDocumentMemory: MiB } });
  await tight.put('token', TOKEN_RULE);
  const answer = await scan(docxOf(paragraphOf(TOKEN) + '<a/>'.repeat(MiB)), 'token', tight);
  t.strictSame(
    [hitsOf(answer), skipsOf(answer)],
    [['!word/document.xml ab12cd34'], [': limit']],
    'one that cannot fit',
  );
});
