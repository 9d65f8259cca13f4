// The unpacker by itself: which inputs, views and skips come out of which bytes.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { constants, deflateRawSync, gzipSync } from 'node:zlib';
import t from 'tap';
import { offsetInArchive } from '../../dist/src/render/hit-json.js';
import { readSource } from '../../dist/src/protocol/source.js';
import { Spool } from '../../dist/src/inputs/spool/spool.js';
import { Unpacker } from '../../dist/src/inputs/unpack/unpacker.js';
import { Upload } from '../../dist/src/inputs/uploads/upload.js';
import { DEFAULT_LIMITS } from '../../dist/src/base/limits.js';
import { noise, tarEntry, tarOf, zipOf } from '../support/archives.js';
import { bytesOf, KiB, MiB, spoolEmpties } from '../support/requests.js';
import { inChunks, temporaryFolder, TOKEN } from '../support/server.js';

const folder = temporaryFolder(t);
const spool = await Spool.open(folder, DEFAULT_LIMITS);
t.teardown(() => spool.close());
const needs = (...programs) => ({ skip: programs.find((name) => spawnSync(name, ['--version']).error) ?? false });
const shell = (command) => execFileSync('sh', ['-c', command], { cwd: folder, stdio: 'pipe', maxBuffer: 64 * MiB });

async function readAll(content) {
  const chunks = [];
  for (let start = 0; !content.ended || start < content.length;) {
    if (content.error) throw content.error;
    if (start === content.length) await new Promise((resolve) => (content.onChange = resolve));
    chunks.push(Buffer.alloc(content.length - start));
    readSource(content.source(start, content.length), spool.fds, start, chunks.at(-1));
    content.release((start = content.length));
  }
  content.close();
  return Buffer.concat(chunks).toString('latin1');
}

/** Unpacks an upload named `a`. Members are `[name, text]`. */
async function unpack(chunks, { limits, ...options } = {}) {
  const context = { spool, limits: { ...DEFAULT_LIMITS, ...limits }, readAhead: MiB };
  const upload = new Upload(Readable.from(Buffer.isBuffer(chunks) ? inChunks(chunks, 64 * KiB) : chunks), context);
  const inputs = Readable.from([{ type: 'input', name: 'a', index: 3, content: upload }]);
  const settings = { decode: ['bom', 'archive'], signal: new AbortController().signal, ...options };
  const found = { members: [], shells: [], packed: [], skips: [], messages: [], encodings: [] };
  for await (const entry of new Unpacker(context).unpack(inputs, settings)) {
    if (entry.type === 'skip') {
      found.skips.push(`${entry.skip.input}: ${entry.skip.code}`);
      found.messages.push(entry.skip.message);
      continue;
    }
    const { name, view, encoding } = entry;
    const text = await readAll(entry.content);
    if (view?.kind === 'shell') {
      const tokens = [...text.matchAll(TOKEN)].map(({ index }) => offsetInArchive(view.segments, index));
      found.shells.push({ name, text, tokens });
    } else {
      found[view ? 'packed' : 'members'].push([name, text]);
    }
    if (encoding) found.encodings.push(`${name}: ${encoding}`);
  }
  return found;
}

const tokensIn = (bytes) => [...bytes.toString('latin1').matchAll(TOKEN)].map(({ index }) => index);
const LONG = `${'d'.repeat(90)}/${'e'.repeat(60)}`;
const TREE = [
  [`a!${LONG}`, 'long'],
  ['a!empty', ''],
  ['a!large', noise(300 * KiB + 1).toString('latin1')],
  ['a!é.txt', TOKEN],
];
mkdirSync(join(folder, 'tree', 'd'.repeat(90)), { recursive: true });
for (const [name, text] of TREE) writeFileSync(join(folder, 'tree', name.slice(2)), text, 'latin1');
const isTree = (t, { members, skips }, title) => t.same([members.sort(), skips], [TREE, []], title);

await t.test('what tar writes', needs('tar'), async (t) => {
  symlinkSync(TOKEN, join(folder, 'tree/link'));
  for (const format of ['gnu', 'oldgnu', 'pax', 'ustar']) {
    const tar = shell(`tar --format=${format} -cf - -C tree .`);
    const found = await unpack(format === 'pax' ? gzipSync(tar, { level: 1 }) : tar);
    isTree(t, found, format);
    t.same(
      found.shells[0].tokens.map((at) => tar.toString('latin1', at, at + 12)),
      [TOKEN],
      "the link's target",
    );
  }
  shell('rm tree/link');
  t.same((await unpack(shell('tar --format=v7 -cf - -C tree é.txt'))).members, [TREE[3]]);

  writeFileSync(join(folder, 'holes'), TOKEN);
  truncateSync(join(folder, 'holes'), MiB);
  for (const format of ['gnu', 'pax']) {
    const { members, skips } = await unpack(shell(`tar --format=${format} -Scf - holes -C tree é.txt`));
    t.match(members, [['a!holes', TOKEN], TREE[3]], `sparse ${format}`);
    t.same(skips, members[0][1].length < MiB ? ['a!holes: unsupported'] : []);
  }
});

await t.test('what zip writes', needs('zip'), async (t) => {
  for (const flags of ['', '-0', '-fz', '-fd', '-fd -0']) {
    isTree(t, await unpack(shell(`cd tree && zip -qr ${flags} ../z.zip . && cat ../z.zip && rm ../z.zip`)), flags);
  }
  isTree(t, await unpack(shell('cd tree && zip -qr - . | cat')), 'to a pipe');
  t.same((await unpack(shell('echo text | zip -q | cat'))).members, [['a!-', 'text\n']], 'from a pipe');
  const locked = await unpack(shell('cd tree && zip -q -P password - é.txt large | cat'));
  t.same([locked.members, locked.skips], [[], ['a!é.txt: encrypted', 'a!large: encrypted']]);
  t.ok(locked.shells[0].text.length > 250 * KiB, 'its bytes are in the shell');
});

await t.test('formats that are not unpacked', async (t) => {
  const heads = {
    rar: 'Rar!\x1a\x07',
    avro: 'Obj\x01',
    orc: 'ORC\x11\0\0',
    squashfs: 'hsqs\x02\0',
    doc: '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1',
    h5: '\x89HDF\r\n\x1a\n',
    arrows: '\xff\xff\xff\xff\x78\0\0\0\x10\0\0\0\0\0\x0a\0\x0c\0',
    'winmail.dat': '\x78\x9f\x3e\x22',
    app: '\x7fELF\x02\x01\x01\0AI\x02',
    swf: 'CWS\x0a\x01\0\0\0\x78\x9c',
    uu: 'begin 644 f\n%2&5L;&\\`\n',
    drawio: '<mxfile host="a"><diagram id="b">7VjbcpswEP0aHtvhYhz3MXbS',
    'Document.iwa': '\0\x01',
    '000003.ldb': '\0\x01',
    'part-0.snappy': '\0\x01',
    'DISK.IMG': '\0\x01',
    'disk.iso': '\x1b\x03\x80',
    wide: '\xff\xfe\0\0',
  };
  const tar = tarOf(...Object.entries(heads).map(([name, head]) => tarEntry(name, Buffer.from(head, 'latin1'))));
  t.same(
    (await unpack(tar)).skips,
    Object.keys(heads).map((name) => `a!${name}: unsupported`),
  );
  t.same((await unpack(tar, { decode: ['archive'] })).skips.length, Object.keys(heads).length - 1);
  for (const text of [
    'BZh',
    'BZh91AY&SY begins a bzip2 file',
    'PK',
    'ORCHESTRA',
    'begin 100 times\nand go on\n',
    'MATLAB code',
    '<mxfile><diagram id="b"><mxGraphModel/>',
    'hsqs is the mark',
    'x^2 + y^2',
    '!<arch>\nbegins an archive',
    `070701${'0'.repeat(200)}`,
    'PK00 ',
    `${'x'.repeat(257)}ustar `,
    '0'.repeat(600),
  ]) {
    t.match(await unpack(Buffer.from(text)), { members: [['a', text]], skips: { length: 0 } });
  }
});

await t.test('byte order marks', async (t) => {
  const marks = { 'utf-8': [0xef, 0xbb, 0xbf], 'utf-16le': [0xff, 0xfe, 0x61, 0], 'utf-16be': [0xfe, 0xff] };
  for (const [encoding, mark] of Object.entries(marks)) {
    t.same((await unpack(Buffer.from(mark))).encodings, [`a: ${encoding}`]);
    t.same((await unpack(zipOf([{ name: 'b', content: mark }]))).encodings, [`a!b: ${encoding}`]);
    t.same((await unpack(gzipSync(Buffer.from(mark)), { decode: ['archive'] })).encodings, []);
  }
  const packed = gzipSync(TOKEN);
  t.same((await unpack(packed, { decode: ['bom'] })).members, [['a', packed.toString('latin1')]]);
});

await t.test('tar: sizes, and all that belongs to no member', async (t) => {
  const tar = bytesOf(
    tarOf(
      tarEntry(TOKEN, 'one', { user: TOKEN, padding: `\0${TOKEN}` }),
      tarEntry('wide', 'two', { size: [0x80, ...Buffer.alloc(10), 3] }),
      tarEntry('pax', `9 size=5\n24 comment=${TOKEN}\n`, { type: 'x' }),
      tarEntry('./stated', 'three', { size: '0' }),
      tarEntry('hard', '', { type: '1', size: '7777', link: TOKEN }),
    ),
    tarOf(tarEntry('appended', 'four', { magic: '' })),
    Buffer.alloc(506, ' '),
    TOKEN,
  );
  const { members, shells, skips } = await unpack(tar);
  t.same(members.flat(), [`a!${TOKEN}`, 'one', 'a!wide', 'two', 'a!stated', 'three', 'a!appended', 'four']);
  t.same([shells[0].tokens, skips], [tokensIn(tar), []]);
});

await t.test('tar: a hard link may have data', async (t) => {
  const { members, skips } = await unpack(tarOf(tarEntry('hard', TOKEN, { type: '1', link: 'b' }), tarEntry('c', 'd')));
  t.same([members.flat(), skips], [['a!hard', TOKEN, 'a!c', 'd'], []]);
});

await t.test('zip: descriptors, names, and all that belongs to no member', async (t) => {
  const inner = zipOf([{ name: 'in', content: 'PK\x07\x08', method: 0, descriptor: { isSigned: true } }]);
  for (const method of [0, 8]) {
    for (const descriptor of [{}, { isWide: true }, { isSigned: true }, { isSigned: true, isWide: true }]) {
      const entries = [{ name: 'd/' }, { name: 'e' }, { name: 'z', content: inner }, { name: 'b', content: TOKEN }];
      const { members, skips } = await unpack(zipOf(entries.map((entry) => ({ ...entry, method, descriptor }))));
      t.same([members.flat(), skips], [['a!e', '', 'a!z!in', 'PK\x07\x08', 'a!b', TOKEN], []]);
    }
  }
  const zip = bytesOf(
    zipOf(
      [
        { name: Buffer.from([0x82, 0xff]), extra: TOKEN, comment: TOKEN, gap: `PK${TOKEN}` },
        { name: 'local', central: [{ name: TOKEN }] },
        { name: 'odd', method: 14, content: TOKEN },
      ],
      TOKEN,
    ),
    zipOf([{ name: 'joined' }]),
    TOKEN,
  );
  const { members, shells, skips } = await unpack(zip);
  t.same(
    members.map(([name]) => name),
    ['a!é\u00a0', 'a!local', 'a!joined'],
  );
  t.same([shells[0].tokens, skips], [tokensIn(zip), ['a!odd: unsupported']]);
  t.equal((await unpack(zipOf([{ name: TOKEN }]))).shells[0].text, TOKEN, 'a name is there once');
});

await t.test('gzip: members, header fields and trailing bytes', async (t) => {
  const header = bytesOf([0x1f, 0x8b, 8, 4 | 8 | 16], Buffer.alloc(6), [12, 0], TOKEN, TOKEN, [0], TOKEN, [0]);
  const gzip = bytesOf(gzipSync('tok_'), header, gzipSync('rest').subarray(10), [0, 0], gzipSync(''), [0], TOKEN);
  const { members, shells, skips } = await unpack(gzip);
  t.same([members, shells[0].tokens, skips], [[['a', 'tok_rest']], tokensIn(gzip), []]);
  t.same((await unpack(gzipSync(TOKEN))).shells, []);
});

await t.test('damage is a skip, and what came before it counts', async (t) => {
  const text = `${TOKEN}\n`.repeat(50);
  const opening = bytesOf(gzipSync('').subarray(0, 10), deflateRawSync(text, { finishFlush: constants.Z_SYNC_FLUSH }));
  const badBlock = await unpack(bytesOf(opening, [0xff], TOKEN));
  t.same(
    [badBlock.members, badBlock.skips, badBlock.shells[0].tokens],
    [[['a', text]], ['a: damaged'], [opening.length + 1]],
  );
  const dictionary = Buffer.from('words from a dictionary');
  const badMatch = await unpack(bytesOf(opening.subarray(0, 10), deflateRawSync(text + dictionary, { dictionary })));
  t.match(badMatch, { members: [['a', text]], skips: ['a: damaged'] }, 'in the middle of a block');

  const badSum = gzipSync(TOKEN);
  badSum[badSum.length - 5] ^= 1;
  t.has(await unpack(bytesOf(badSum, gzipSync('!'))), { members: [['a', `${TOKEN}!`]], skips: ['a: damaged'] });
  for (const method of [0, 8]) {
    const { members, skips } = await unpack(zipOf([{ name: 'b', content: TOKEN, method, crc: 1 }, { name: 'c' }]));
    t.same([members.flat(), skips], [['a!b', TOKEN, 'a!c', ''], ['a!b: damaged']]);
  }
  t.same((await unpack(zipOf([{ name: 'b', central: [{}, { offset: 7 }] }]))).skips, ['a: damaged'], 'never met');

  const tar = tarOf(tarEntry('b', TOKEN), tarEntry('c', 'good'));
  tar[0] ^= 1;
  t.has(await unpack(tar), { members: [['a!c', 'good']], shells: [{ tokens: [512] }], skips: ['a: damaged'] });
});

const SMALL = zipOf(
  [
    { name: 'b', content: TOKEN, method: 0, descriptor: { isSigned: true }, gap: 'gap' },
    { name: 'c.gz', content: bytesOf(gzipSync('one'), gzipSync('two')), descriptor: {} },
    { name: 'd', content: TOKEN, comment: 'note' },
  ],
  'end',
);

await t.test('wherever an archive is cut, it is a skip', async (t) => {
  const tar = bytesOf(tarEntry('b', 'x'.repeat(600)));
  for (const [bytes, from, step] of [
    [SMALL, 4, 3],
    [gzipSync(TOKEN), 3, 1],
    [tar, 265, 19],
  ]) {
    const clean = [];
    for (let end = from; end < bytes.length; end += step) {
      if (!(await unpack(bytes.subarray(0, end))).skips.includes('a: damaged')) clean.push(end);
    }
    t.same(clean, []);
  }
});

await t.test('how the bytes arrive changes nothing', async (t) => {
  async function* trickle(bytes, size, pause) {
    for (const chunk of inChunks(bytes, size)) yield await pause().then(() => chunk);
  }
  const tar = tarOf(tarEntry('z', SMALL, { padding: 'x' }));
  for (const bytes of [SMALL, gzipSync(tar), tar.subarray(0, 1024)]) {
    const whole = await unpack(bytes, { wantsPacked: true });
    t.equal(whole.members.length, 3);
    t.same(whole.packed.at(-1), ['a', bytes.toString('latin1')]);
    t.same(await unpack(trickle(bytes, 1, nextTurn), { wantsPacked: true }), whole);
    t.same(
      await unpack(
        trickle(bytes, 53, () => sleep(2)),
        { wantsPacked: true },
      ),
      whole,
    );
  }
  const odd = tarOf(tarEntry('line\nfeed', gzipSync(TOKEN)));
  async function* paused() {
    yield odd.subarray(0, 8);
    yield sleep(200, odd.subarray(8));
  }
  t.same((await unpack(paused())).skips, ['a: unsupported'], 'a tar taken for text is not clean');
});

await t.test('views larger than a block', async (t) => {
  const inner = zipOf([{ name: 'b', content: bytesOf(noise(2 * MiB), TOKEN), method: 99 }]);
  const { packed, shells } = await unpack(tarOf(tarEntry('z', inner)), { wantsPacked: true });
  t.ok(packed[0][0] === 'a!z' && packed[0][1] === inner.toString('latin1'));
  t.same(shells[0].tokens, tokensIn(inner));
});

await t.test('limits', async (t) => {
  const nested = (depth) => (depth === 0 ? Buffer.from(TOKEN) : gzipSync(nested(depth - 1)));
  t.same((await unpack(nested(8))).members, [['a', TOKEN]]);
  t.match(await unpack(nested(9)), {
    members: [['a', nested(1).toString('latin1')]],
    skips: ['a: limit'],
    messages: [/--max-archive-depth/],
  });

  const zeros = gzipSync(Buffer.alloc(MiB));
  const limits = { maxUnpacked: 2.5 * MiB, maxUnpackRatio: 10 };
  const bomb = await unpack(bytesOf(tarOf(...['b', 'c', 'd', 'e'].map((name) => tarEntry(name, zeros))), TOKEN), {
    limits,
  });
  t.same(
    bomb.members.map(([, text]) => text.length),
    [MiB, MiB, MiB / 2],
    'the size counts across members',
  );
  t.match(bomb, { skips: ['a: limit'], messages: [/--max-unpacked.*--max-unpack-ratio/] });
  t.equal(bomb.shells.at(-1).tokens.length, 1, 'the rest is scanned as it is');
  const late = bytesOf(zeros, zeros, zeros, zeros, gzipSync(noise(3 * MiB), { level: 0 }));
  t.same(
    (await unpack(late, { limits: { maxUnpacked: MiB, maxUnpackRatio: 3 } })).skips,
    [],
    "the whole upload's size counts",
  );

  const empty = await unpack(gzipSync(bytesOf(...Array(300).fill(tarEntry('e')))), { limits: { maxMembers: 100 } });
  t.match(empty, { members: { length: 100 }, skips: ['a: limit'], messages: [/--max-members/] });
  const dense = { limits: { maxDenseMembers: 200 } };
  const flood = gzipSync(bytesOf(...Array(300).fill(tarEntry('e'))));
  t.match(await unpack(flood, dense), { members: { length: 200 }, messages: [/--max-dense-members/] });
  t.same((await unpack(bytesOf(flood, noise(2400)), dense)).skips, [], 'a larger input may have more');
  const overlapping = zipOf([{ name: 'b', content: Buffer.alloc(MiB), central: Array(5000).fill({}) }]);
  t.match(await unpack(overlapping), { members: { length: 1 }, skips: ['a: damaged', 'a: limit'] });
  const locked = await unpack(zipOf(Array.from({ length: 1500 }, (_, i) => ({ name: `${i}`, flags: 1 }))));
  t.same([locked.skips.length, locked.skips.at(-1)], [1001, 'a: encrypted']);
});

await t.test('what is excluded is dropped, with its skips and all within it', async (t) => {
  const zip = zipOf([
    { name: 'b.out', content: noise(3 * MiB), method: 0 },
    { name: 'c.out', flags: 1 },
    { name: 'd.out', content: SMALL.subarray(0, 100) },
    { name: 'kept' },
  ]);
  const found = await unpack(zip, { isExcluded: (name) => name.endsWith('.out') });
  t.same([found.members, found.skips, found.shells.length], [[['a!kept', '']], [], 1]);
  t.same(Object.values(await unpack(zip, { isExcluded: () => true })).flat(), []);
});

await t.test('every block has been given back', (t) => spoolEmpties(t, { service: { spool } }));

await t.test('an upload reads back whole, from shared memory and then from the disk', async (t) => {
  const others = [];
  while (!(others.at(-1) >= 0)) others.push(spool.allocateBriefly());
  for (const position of others.splice(-3)) spool.free(position);
  const bytes = noise(5 * MiB + 7);
  const context = { spool, limits: DEFAULT_LIMITS, readAhead: Infinity };
  const upload = new Upload(Readable.from(inChunks(bytes, 70_001)), context);
  await upload.settled;
  t.same(
    upload.source(0, bytes.length).extents.map((extent) => extent.bytes !== undefined),
    [true, true, false, false, false, false],
  );
  t.equal(upload.source(2 * MiB, 3 * MiB).kind, 'spool');
  t.ok(upload.tail.equals(bytes.subarray(-65_557)));
  t.ok((await readAll(upload)) === bytes.toString('latin1'));
  for (const position of others) spool.free(position);
  t.equal(spool.allocatedBytes, 0);
});
