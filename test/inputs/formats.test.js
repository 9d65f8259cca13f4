// A token hidden in each format by the program that makes it: whole, nested, cut, with a byte flipped, and as a bomb.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync, gzipSync } from 'node:zlib';
import t from 'tap';
import { noise, tarEntry, tarOf, zipOf } from '../support/archives.js';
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
  '7z': ['7z', made('mkdir d; echo other > d/e; touch d/empty; mv f d; 7z a -mx1 a.7z d >&2; cat a.7z'), '!d/f'],
  ar: ['ar', made(`echo odd. > e; mv f ${LONG_NAME}; ar rcS a.a e ${LONG_NAME}; cat a.a`), `!${LONG_NAME}`],
  'deb with xz': ['dpkg-deb', deb('xz'), '!data.tar.xz!etc/f'],
  'deb with zstd': ['dpkg-deb', deb('zstd'), '!data.tar.zst!etc/f'],
  rpm: ['rpmbuild', rpm, '!etc/f'],
  cpio: ['cpio', made('ln -s f link; ls | cpio -o -H newc'), '!f'],
  'old cpio': ['cpio', made('ls | cpio -o -H odc'), '!f'],
  'binary cpio': ['cpio', made('ls | cpio -o'), '!f'],
  'gzip after junk': [undefined, (content) => bytesOf(gzipSync(''), 'junk', gzipSync(content)), ''],
  'gzip after a script': [undefined, (content) => bytesOf(SCRIPT, gzipSync(content)), ''],
  'zip after a script': [
    'zip',
    made('zip -q a f; echo "#!/bin/sh" | cat - a.zip > b.zip; zip -qA b.zip; cat b.zip'),
    '!f',
  ],
};
const needs = (program) => ({ skip: program && spawnSync(program, ['--help']).error ? `needs ${program}` : false });

// It spans blocks, and the token repeats its own start, so that no compressor leaves it as it is.
const FILLER = `${TOKEN.slice(0, -1)} ${noise(300).toString('hex')}\n`.repeat(250);
const CONTENT = `${FILLER}${TOKEN}\n`;

for (const [format, [program, pack, path]] of Object.entries(FORMATS)) {
  await t.test(format, needs(program), async (t) => {
    const bytes = pack(CONTENT);
    mkdirSync(join(root, format));
    writeFileSync(join(root, format, 'a'), bytes);
    for (const answer of [
      await upload(inChunks(bytes, 4 * KiB)),
      await server.scan('token', [{ path: format, name: '' }]),
    ])
      t.same([placesOf(answer), skipsOf(answer)], [[`a${path}@${FILLER.length}`], []]);

    const flipped = Buffer.from(bytes);
    flipped[bytes.length >> 1] ^= 0x55;
    for (const damaged of [bytes.subarray(0, bytes.length >> 1), flipped]) {
      const { hits, summary } = await upload(damaged);
      t.ok(summary.status === 'partial' || hits.length > 0, 'damage gives the hit or a skip');
    }
  });
}

await t.test('random nestings', async (t) => {
  const usable = Object.values(FORMATS).filter(([program, pack]) => pack !== rpm && !needs(program).skip);
  const choices = [...noise(24)];
  while (choices.length > 0) {
    const layers = choices.splice(0, 2).map((choice) => usable[choice % usable.length]);
    const answer = await upload(zipped(layers.reduceRight((content, [, pack]) => pack(content), CONTENT)));
    const name = `a!f${layers.map(([, , path]) => path).join('')}`;
    t.same([placesOf(answer), skipsOf(answer)], [[`${name}@${FILLER.length}`], []]);
  }
});

for (const format of ['zstd', 'xz', 'lzma', 'bzip2', 'lz4', 'zlib', '7z']) {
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

await t.test('an image, with layers in gzip and in zstd', needs('zstd'), async (t) => {
  const layer = tarOf(tarEntry('app/.env', CONTENT));
  const blobs = [layer, gzipSync(layer), FORMATS.zstd[1](layer)].map((blob, i) => tarEntry(`blobs/sha256/${i}`, blob));
  const answer = await upload(tarOf(...blobs, tarEntry('index.json', '{}')));
  const places = blobs.map((_, i) => `a!blobs/sha256/${i}!app/.env@${FILLER.length}`);
  t.same([placesOf(answer), skipsOf(answer)], [places, []]);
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

await t.test('an archive far into a script that streams is a skip', async (t) => {
  const script = bytesOf(SCRIPT, '#\n'.repeat(MiB), gzipSync(CONTENT));
  t.same(skipsOf(await upload(script)), ['a: unsupported']);
  t.same(skipsOf(await upload(tarOf(tarEntry('f', script)))), ['a!f: unsupported']);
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
