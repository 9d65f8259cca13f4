// A token hidden in each format by the program that makes it: whole, nested, cut, with a byte flipped, and as a bomb.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants, deflateSync, gzipSync } from 'node:zlib';
import t from 'tap';
import { hasAppendedBytes } from '../../dist/src/formats/program.js';
import { noise, tarEntry, tarOf, zipOf } from '../support/archives.js';
import { fixture, pdfOf, streamOf } from '../support/documents.js';
import { bytesOf, KiB, MiB, placesOf, spoolEmpties } from '../support/requests.js';
import { inChunks, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const root = temporaryFolder(t);
const server = await startServer(t, { roots: [root], limits: { maxUnpacked: 4 * MiB, maxUnpackRatio: 10 } });
await server.put('token', TOKEN_RULE);
const skipsOf = ({ summary }) => summary.skipped.map(({ input, code }) => `${input}: ${code}`);
const upload = (bytes) => server.upload('token?name=a', bytes);

/** Runs the command beside a file `f` that holds the content. */
const made = (command) => (content) => {
  const cwd = mkdtempSync(join(root, 'make-'));
  writeFileSync(join(cwd, 'f'), content);
  return execFileSync('sh', ['-ec', command], { cwd, stdio: 'pipe', maxBuffer: 64 * MiB });
};
const deb = (method) =>
  made(`mkdir -p p/DEBIAN p/etc; chmod 755 p/DEBIAN; mv f p/etc
    printf 'Package: p\\nVersion: 1\\nArchitecture: all\\nMaintainer: m\\nDescription: d\\n' > p/DEBIAN/control
    dpkg-deb -Z${method} -z1 -b p p.deb >&2; cat p.deb`);
const rpm = made(`printf '%s\\n' 'Name: p' 'Version: 1' 'Release: 1' 'Summary: s' 'License: MIT' 'AutoReqProv: no' \
    %description d %install "install -Dm644 $PWD/f %{buildroot}/etc/f" %files /etc/f > p.spec
  rpmbuild -bb -D "_topdir $PWD" -D "_tmppath $PWD" -D "_dbpath $PWD/db" -D '__os_install_post %nil' p.spec >&2
  cat RPMS/*/*.rpm`);
const zipped = (content) => zipOf([{ name: 'f', content }]);
const brotli = (content) => brotliCompressSync(content, { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } });
const pdf = (content) =>
  pdfOf([streamOf('')], {
    objects: [streamOf(content)],
    catalog: '/Names<</EmbeddedFiles<</Names[(f)<</F(f)/EF<</F 3 0 R>>>>]>>>>',
  });
const mail = (content) =>
  'MIME-Version: 1.0\nContent-Disposition: attachment; filename=f\nContent-Transfer-Encoding: base64\n\n' +
  Buffer.from(content).toString('base64').replace(/.{76}/g, '$&\n');
const SCRIPT = '#!/bin/sh\ntail -n +3 "$0" | unpack; exit\n';
const LONG_NAME = 'a-name-of-over-sixteen-bytes';

/** The program that it needs, how to pack a content, and what that adds to the name. */
const FORMATS = {
  zstd: ['zstd', made('zstd < f'), ''],
  'zstd in two frames': ['zstd', made('head -c 9 f | zstd; printf "P*M\\030\\1\\0\\0\\0x"; tail -c +10 f | zstd'), ''],
  xz: ['xz', made('xz -1 < f'), ''],
  'xz in two streams': ['xz', made('head -c 9 f | xz -0; tail -c +10 f | xz --x86 --lzma2=preset=0'), ''],
  lzma: ['xz', made('xz -1 --format=lzma < f'), ''],
  bzip2: ['bzip2', made('bzip2 -1 < f'), ''],
  lz4: ['lz4', made('lz4 < f'), ''],
  'lz4 in linked blocks': ['lz4', made('lz4 -c -B4 -BD -BX --content-size f'), ''],
  'legacy lz4': ['lz4', made('lz4 -l < f'), ''],
  zlib: [undefined, deflateSync, ''],
  'zlib with a small window': [undefined, (content) => deflateSync(content, { windowBits: 12 }), ''],
  '7z': ['7z', made('mkdir d; echo other > d/e; touch d/empty; mv f d; 7z a -mx1 a.7z d >&2; cat a.7z'), '!d/f'],
  ar: ['ar', made(`echo odd. > e; mv f ${LONG_NAME}; ar rcS a.a e ${LONG_NAME}; cat a.a`), `!${LONG_NAME}`],
  'deb with xz': ['dpkg-deb', deb('xz'), '!data.tar.xz!etc/f'],
  'deb with zstd': ['dpkg-deb', deb('zstd'), '!data.tar.zst!etc/f'],
  rpm: ['rpmbuild', rpm, '!etc/f'],
  cpio: ['cpio', made('ln -s f link; ls | cpio -o -H newc'), '!f'],
  'old cpio': ['cpio', made('ls | cpio -o -H odc'), '!f'],
  'binary cpio': ['cpio', made('ls | cpio -o'), '!f'],
  gzip: ['gzip', made('gzip < f'), ''],
  zip: ['zip', made('zip -q a f; cat a.zip'), '!f'],
  tar: ['tar', made('tar c f'), '!f'],
  brotli: [undefined, (content) => tarOf(tarEntry('f.br', brotli(content))), '!f.br'],
  'git object': ['git', made('git init -q; git hash-object -w f >&2; cat .git/objects/??/*'), ''],
  'file in a PDF': [undefined, pdf, '!f'],
  'PDF after junk': [undefined, (content) => bytesOf('HTTP/1.1 200 OK\r\n\r\n', pdf(content)), '!f'],
  'e-mail': [undefined, (content) => bytesOf(mail(content)), '!f'],
  mbox: [undefined, (content) => bytesOf('From a Mon 10:00\n', mail(content)), '!message-1!f'],
  'gzip after a program': [undefined, (content) => bytesOf('\x7fELF\0', noise(900), gzipSync(content)), ''],
  'zstd after a script': ['zstd', (content) => bytesOf(SCRIPT, FORMATS.zstd[1](content)), ''],
  'xz after a program': ['xz', (content) => bytesOf('MZ\0', noise(90), FORMATS.xz[1](content)), ''],
  'gzip after junk': [undefined, (content) => bytesOf(gzipSync(''), 'junk', gzipSync(content)), ''],
  'gzip after a script': [undefined, (content) => bytesOf(SCRIPT, gzipSync(content)), ''],
  'zip after a script': [
    'zip',
    made('zip -q a f; echo "#!/bin/sh" | cat - a.zip > b.zip; zip -qA b.zip; cat b.zip'),
    '!f',
  ],
};
const isMissing = {};
const needs = (program) => ({
  skip: program && (isMissing[program] ??= 'error' in spawnSync(program, ['--help'])) ? `needs ${program}` : false,
});

// It spans blocks, and the token repeats its own start, so that no compressor leaves it as it is.
const FILLER = `${TOKEN.slice(0, -1)} ${noise(300).toString('hex')}\n`.repeat(250);
const CONTENT = `${FILLER}${TOKEN}\n`;

const image = (name) => readFileSync(new URL(`images/${name}`, import.meta.url));
/** Files that real programs made, with a token in each and where it is. */
const FILES = {
  'report.pdf': [fixture, 'tok_body0000', /^!page-2$/],
  'report.docx': [fixture, 'tok_body0000', /^!document$/],
  'report.odt': [fixture, 'tok_body0000', /^!document$/],
  'book.xlsx': [fixture, 'tok_sheet100', /^!Sheet1$/],
  'book.ods': [fixture, 'tok_sheet100', /^!Sheet1$/],
  'report.rtf': [fixture, 'tok_body0000', /^!document$/],
  'report.fodt': [fixture, 'tok_body0000', /^!document$/],
  'report.xml': [fixture, 'tok_body0000', /^!document$/],
  'talk.pptx': [fixture, 'tok_slide200', /^!slide-2$/],
  'talk.odp': [fixture, 'tok_slide200', /^!slide-2$/],
  'letter.eml': [fixture, 'tok_subject0', /^!headers$/],
  'gzip.parquet': [fixture, 'tok_row30000', /^!rows$/],
  'docker.tar': [image, 'tok_layer001', /^!\w+\.tar!app\/\.env$/],
  'oci.tar': [image, 'tok_layer001', /^!blobs\/sha256\/\w+!app\/\.env$/],
};
const reveal = (bytes) => server.upload('token?name=a&reveal=true', bytes);
const flip = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 0x55, at, at + 1);

/** A flip in what has no checksum could change the token itself, but none of these falls on it. */
async function checkDamage(t, bytes, token, mayEndAnywhere = false) {
  const half = mayEndAnywhere ? [] : [bytes.subarray(0, (bytes.length >> 1) | 1)];
  for (const damaged of [...half, flip(bytes, bytes.length >> 1)]) {
    const { hits, summary } = await reveal(damaged);
    t.ok(summary.status === 'partial' || hits.some(({ text }) => text === token), 'damage gives the hit or a skip');
  }
}

/** The content in each format. */
const packed = new Map();
for (const [format, [program, pack, path]] of Object.entries(FORMATS)) {
  await t.test(format, needs(program), async (t) => {
    const bytes = pack(CONTENT);
    packed.set(format, bytes);
    mkdirSync(join(root, format));
    writeFileSync(join(root, format, 'a'), bytes);
    for (const answer of [
      await upload(inChunks(bytes, 4 * KiB)),
      await server.scan('token', [{ path: format, name: '' }]),
    ])
      t.same([placesOf(answer), skipsOf(answer)], [[`a${path}@${FILLER.length}`], []]);
    // Half an e-mail is an e-mail, and the token is gone from it.
    await checkDamage(t, bytes, TOKEN, ['e-mail', 'mbox'].includes(format));
  });
}

const usable = Object.values(FORMATS).filter(([program, pack]) => pack !== rpm && !needs(program).skip);
const choices = [...noise(100)];
/** Two formats at random, in a zip. Gives the bytes, and the name of the content. */
function nest(content) {
  const layers = choices.splice(0, 2).map((choice) => usable[choice % usable.length]);
  const bytes = zipped(layers.reduceRight((inner, [, pack]) => pack(inner), content));
  return [bytes, `a!f${layers.map(([, , path]) => path).join('')}`];
}

await t.test('random nestings', async (t) => {
  for (let i = 0; i < 16; i++) {
    const [bytes, name] = nest(CONTENT);
    const answer = await upload(bytes);
    t.same([placesOf(answer), skipsOf(answer)], [[`${name}@${FILLER.length}`], []]);
    await checkDamage(t, bytes, TOKEN);
  }
});

for (const [file, [read, token, place]] of Object.entries(FILES)) {
  await t.test(`${file}, alone and nested`, async (t) => {
    for (const [bytes, name] of [[read(file), 'a'], nest(read(file))]) {
      const answer = await reveal(bytes);
      const inputs = answer.hits.filter(({ text }) => text === token).map(({ input }) => input);
      t.same([inputs.length, inputs[0]?.slice(0, name.length), skipsOf(answer)], [1, name, []]);
      t.match(inputs[0]?.slice(name.length), place);
      // Half a text is a text.
      await checkDamage(t, bytes, token, /\.(rtf|fodt|xml)$/.test(file));
    }
  });
}

await t.test('an image is scanned whole: its settings, and a file that a later layer deletes', async (t) => {
  for (const name of ['docker.tar', 'oci.tar']) {
    const { hits } = await reveal(image(name));
    t.same([...new Set(hits.map(({ text }) => text))].sort(), ['tok_config00', 'tok_layer001', 'tok_layer002'], name);
  }
});

/** How to encode a text, and the layers that a hit in it then has. */
const base64 = made('base64 < f');
const LAYERS = [
  [base64, 'base64'],
  [made('od -An -v -tx1 < f | tr -d " \\n"'), 'hex'],
  [made('gzip < f | base64 -w0'), 'base64,gzip'],
  [(content) => base64(deflateSync(content)), 'base64,zlib'],
  [(content) => base64(zipped(content)), 'base64,zip'],
  [made('iconv -f latin1 -t utf-16le < f'), 'wide'],
  [made('iconv -f latin1 -t utf-16be < f'), 'wide'],
];
/** These leave most of a text as it is, so they hide the token itself. */
const ESCAPES = [
  [(text) => text.replace('_a', '%5Fa'), 'percent'],
  [(text) => JSON.stringify(text).replace('_a', '\\u005fa'), 'escape'],
  [(text) => text.replace('_a', '&#95;a'), 'escape'],
  [(text) => text.replace('_a', '=\r\n_a'), 'escape'],
  [(text) => text],
];

await t.test('each layer, and random nestings of layers within formats', needs('iconv'), async (t) => {
  await server.call('PUT', '/v1/rulesets/leaks', { rules: [TOKEN_RULE], dialect: 'gitleaks' });
  const usable = Object.values(FORMATS).filter(([program, pack]) => pack !== rpm && !needs(program).skip);
  const choices = [...noise(200)];
  const pick = (list) => list[choices.pop() % list.length];
  const nestings = [
    ...LAYERS.map((layer) => [layer, ESCAPES.at(-1)]),
    ...ESCAPES.slice(0, -1).map((escape) => [escape]),
    // Wide text holds no more of itself.
    ...Array.from({ length: 16 }, () => [pick(LAYERS), pick(LAYERS.slice(0, -2)), pick(ESCAPES)]),
  ];
  for (const nesting of nestings) {
    const text = `${'some words, '.repeat(9)}${TOKEN} and more\n`;
    const encoded = Buffer.from(nesting.reduceRight((content, [encode]) => encode(content), text));
    const layers = nesting.flatMap(([, names]) => names ?? []).join();
    const [, pack, path] = pick(usable);
    const answer = await server.upload('leaks?name=a', pack(encoded));
    const found = answer.hits.map(({ input, decoded }) => `${input} ${decoded.layers}`);
    t.same([found, skipsOf(answer)], [[`a${path} ${layers}`], []]);
    if (!/^base64,(gzip|zip)$/.test(layers)) continue;
    const flipped = Buffer.from(encoded);
    flipped[flipped.findIndex((byte, at) => at > 60 && byte > 0x60)] ^= 0x20;
    for (const damaged of [encoded.subarray(0, 68), flipped]) {
      const { hits, summary } = await server.upload('leaks', damaged);
      t.ok(summary.status === 'partial' || hits.length > 0, 'damage gives the hit or a skip');
    }
  }
});

await t.test('any format in base64 gives the hit or a skip, also when damaged', needs('base64'), async (t) => {
  const files = Object.entries(FILES).map(([file, [read, token]]) => [file, read(file), token]);
  // Only a name tells of brotli, and a run has none.
  const formats = [...packed].filter(([format]) => format !== 'brotli').map((entry) => [...entry, TOKEN]);
  const inputs = [...files, ...formats].flatMap(([name, bytes, token]) =>
    [bytes, gzipSync(bytes), flip(gzipSync(bytes), 99)].map((content, i) => ({
      name: `${name} ${i}`,
      text: content.toString('base64').replace(/.{76}/g, '$&\n'),
      token,
    })),
  );
  const { hits, summary } = await server.scan(
    'leaks',
    inputs.map(({ name, text }) => ({ name, text })),
    { reveal: true },
  );
  const isSeen = ({ name, token }) =>
    hits.some(({ input, text }) => input === name && text === token) ||
    summary.skipped.some(({ input }) => input === name);
  t.same(
    inputs.filter((input) => !isSeen(input)).map(({ name }) => name),
    [],
  );
});

await t.test('what is appended to a program or a long text is opened, or is a skip', async (t) => {
  // Headers that say where the program ends: after its table of sections, or after its one section.
  const [elf, pe] = [Buffer.alloc(100 * KiB), Buffer.alloc(100 * KiB)];
  elf.write('\x7fELF\x02\x01');
  elf.writeUInt32LE(elf.length, 40);
  pe.write('MZ');
  pe.write('\x40\0\0\0PE\0\0\0\0\x01', 60);
  pe.writeUInt32LE(pe.length, 64 + 24 + 16);
  const squashfs = bytesOf('hsqs', Buffer.alloc(16), [1, 0, 17, 0, 0, 0, 0, 0, 4, 0, 0, 0]);
  const nsis = bytesOf([0xef, 0xbe, 0xad, 0xde], 'NullsoftInst');
  const opened = ['7z', 'zstd', 'gzip'].filter((format) => packed.has(format)).map((format) => packed.get(format));
  const cases = [
    ...[elf, pe].flatMap((program) =>
      [...opened, squashfs, nsis].map((bytes) => [bytesOf(program, bytes, noise(70 * KiB)), opened.includes(bytes)]),
    ),
    ...[zipped, gzipSync].map((pack) => [bytesOf('rem text\n'.repeat(999), pack(CONTENT)), true]),
    [bytesOf(SCRIPT, '#\n'.repeat(4 * KiB), gzipSync(CONTENT), Buffer.alloc(9 * KiB)), true],
    [bytesOf(elf, 'MEI\x0c\x0b\x0a\x0b\x0e', Buffer.alloc(16), 'libpython3.so'), false],
  ];
  mkdirSync(join(root, 'appended'));
  for (const [i, [bytes, isOpened]] of cases.entries()) {
    writeFileSync(join(root, 'appended/a'), bytes);
    for (const { summary } of [
      await server.scan('token', [{ path: 'appended' }]),
      await upload(inChunks(bytes, 32 * KiB)),
      await upload(tarOf(tarEntry('f', bytes))),
    ])
      t.has(summary, isOpened ? { hits: 1, status: 'complete' } : { status: 'partial' }, `case ${i}`);
  }
});

await t.test('a segment after the table of sections is part of its program', async (t) => {
  // As `patchelf` leaves a library. Taking it for a self-extractor makes its scan many times slower.
  const elf = Buffer.alloc(100 * KiB);
  elf.write('\x7fELF\x02\x01');
  for (const [value, at] of [
    [64, 32],
    [50 * KiB, 40],
    [56 + (1 << 16), 54],
    [60 * KiB, 64 + 8],
    [40 * KiB, 64 + 32],
  ])
    elf.writeUInt32LE(value, at);
  t.same(
    [elf.length, elf.length + 70 * KiB].map((size) => hasAppendedBytes(elf.subarray(0, 4 * KiB), size)),
    [false, true],
  );
});

await t.test('a self-extractor’s own bytes count among those scanned', async (t) => {
  const bytes = bytesOf(SCRIPT, '#\n'.repeat(4 * KiB), gzipSync(CONTENT));
  writeFileSync(join(root, 'installer'), bytes);
  const { summary } = await server.scan('token', [{ path: 'installer' }]);
  t.has(summary, { inputs: 2, bytes: bytes.length + CONTENT.length, hits: 1 });
});

await t.test('zlib that fails at once is a skip', async (t) => {
  for (const bytes of [deflateSync(CONTENT), deflateSync(`${TOKEN.slice(0, -1)} ${TOKEN}`)])
    for (const at of [3, 8, 20]) t.same(skipsOf(await upload(flip(bytes, at))), ['a: damaged']);
});

await t.test('brotli is told by its name', async (t) => {
  const bytes = brotli(bytesOf([0], CONTENT));
  const scan = (bytes) => server.upload('token?name=a.br', bytes).then((answer) => [placesOf(answer), skipsOf(answer)]);
  t.same(await scan(bytes), [[`a.br@${FILLER.length + 1}`], []]);
  t.same(await scan(bytes.subarray(0, -40)), [[], ['a.br: damaged']]);
  t.same(await scan(bytesOf([0xff, 0], TOKEN)), [['a.br@2'], ['a.br: damaged']], 'something else of that name');
});

const BOMBS = ['gzip', 'zip', 'zstd', 'xz', 'lzma', 'bzip2', 'lz4', 'legacy lz4', 'zlib', 'brotli', '7z', 'git object'];
for (const format of [...BOMBS, 'deb with zstd', 'rpm', 'file in a PDF', 'gzip after a program']) {
  const [program, pack] = FORMATS[format];
  await t.test(`a bomb of ${format}`, needs(program), async (t) => {
    const answer = await upload(pack(Buffer.alloc(12 * MiB)));
    t.same(skipsOf(answer), ['a: limit']);
    t.ok(answer.summary.bytes < 5 * MiB);
  });
}

await t.test('a dictionary that would take too much memory is a skip', needs('xz'), async (t) => {
  const bytes = FORMATS.lzma[1](CONTENT);
  bytes.writeUInt32LE(2 ** 30, 1);
  t.same(skipsOf(await upload(bytes)), ['a: limit']);
});

await t.test('bytes after a stream are scanned', async (t) => {
  for (const format of ['zstd', 'xz', 'lzma', 'bzip2', 'lz4', 'zlib', '7z']) {
    const [program, pack] = FORMATS[format];
    await t.test(format, needs(program), async (t) => {
      const bytes = pack(FILLER);
      t.same(placesOf(await upload(bytesOf(bytes, ' ', TOKEN))), [`a@${bytes.length + 1}`]);
    });
  }
});

await t.test('a stream longer than its decoder’s buffers has each hit in its place', needs('zstd'), async (t) => {
  const content = Buffer.from(noise(2.5 * MiB).toString('hex'));
  const starts = [1, 2, 3, 4].map((block) => block * MiB - 5);
  for (const start of starts) content.write(` ${TOKEN} `, start - 1);
  const bytes = FORMATS.zstd[1](content);
  writeFileSync(join(root, 'long'), bytes);
  // Only a file is read ahead.
  for (const { hits, summary } of [await server.scan('token', [{ path: 'long' }]), await upload(inChunks(bytes, MiB))])
    t.same([hits.map(({ start }) => start), summary.status, summary.bytes], [starts, 'complete', content.length]);
});

await t.test('far into a script that streams, an archive is opened', needs('xz'), async (t) => {
  for (const format of ['gzip', 'xz']) {
    const script = bytesOf(SCRIPT, '#\n'.repeat(MiB), FORMATS[format][1](CONTENT));
    for (const bytes of [script, tarOf(tarEntry('f', script))])
      t.has((await upload(bytes)).summary, { hits: 1, status: 'complete' }, format);
  }
});

await t.test('7z: passwords and names', needs('7z'), async (t) => {
  t.same(skipsOf(await upload(made('7z a -psecret a.7z f >&2; cat a.7z')(CONTENT))), ['a!f: encrypted']);
  t.same(skipsOf(await upload(made('7z a -psecret -mhe a.7z f >&2; cat a.7z')(CONTENT))), ['a: encrypted']);
  t.same(placesOf(await upload(made(`mv f ${TOKEN}; 7z a a.7z * >&2; cat a.7z`)(''))), ['a@0']);
});

await t.test('what only looks like a format keeps its hits', async (t) => {
  const library = `!<arch>\n${'/'.padEnd(48)}${'12'.padEnd(10)}\`\n`;
  const heads = ['x^', [0x78, 0x9c], [0x78, 0x01, 0x07], [0x5d, 0, 0, 0x80, 0, ...Buffer.alloc(8, 0xff), 0], library];
  for (const head of heads) t.has(placesOf(await upload(bytesOf(head, TOKEN))), [`a@${head.length}`]);
  t.has((await upload(bytesOf(library, TOKEN))).summary, { status: 'complete', inputs: 1, bytes: 80 });
  t.same(skipsOf(await server.upload('token?name=pt.br', 'olá')), []);
});

await t.test('every block has been given back', (t) => spoolEmpties(t, server));
