import { hash } from 'node:crypto';
import t from 'tap';
import { needsAdapter, startServer } from '../support/server.js';

const [MD5, SHA512] = [hash('md5', 'a'), hash('sha512', 'a')];
const FEED = [
  'evil.test',
  '203.0.113.7',
  'http://bad.test/a/',
  'ann@bad.test',
  '10.0.0.0/8',
  '64:ff9b::/96',
  'fd00::1',
  MD5,
  SHA512,
];
const VALUES = [...FEED.slice(0, 4), '10.1.2.3', 'fd00::1', MD5];
const ESCAPES = [
  ...String.raw`\n \t \\n \f \0 \x20 \u003c \U0000003C \040 #012 \u001b[1;31m #033[0m \e[m ^[[2K`.split(' '),
  ...['\x1b[31m', '\x1b[K', '\x1b(B', '\x1b[1;38;2;255;255;255;48;2;255;255;255m'],
];
/** Each hit is marked with « and ». */
const MARKED = [
  ...ESCAPES.flatMap((escape) => VALUES.map((value) => `a${escape}«${value}»\\n`)),
  ...['nevil.test', '\\u0041evil.test', '\\x2devil.test', '[mevil.test', ';31mevil.test', '\\qevil.test'],
  ...[
    '110.1.2.3',
    '\\x3110.1.2.3',
    'cafe64:ff9b::1',
    '\\x20«64:ff9b::1»',
    '1203.0.113.7',
    '\\\\t«evil.test»',
    'C:\\«evil.test»',
  ],
  ...['C:\\Temp\\«H».exe', 'sample_«H»', '«H»-1', 'a-«H»_b', '0x«H»', 'H0', 'aH', '\\x41H'].map((text) =>
    text.replace('H', MD5),
  ),
  `«${SHA512}».zip`,
];
const TEXT = MARKED.join('\n').replace(/[«»]/g, '');
const HITS = MARKED.filter((line) => line.includes('«')).length;

async function marked(server, input, options) {
  const { body } = await server.scan('feed', [input], options);
  const mark = (text, { start, end }) => `${text.slice(0, start)}«${text.slice(start, end)}»${text.slice(end)}`;
  return body.hits.reduceRight(mark, input).split('\n');
}

// lavapipe would spend longer on optimising each kernel than on running it.
process.env.GALLIVM_PERF = 'nopt';
t.teardown(() => delete process.env.GALLIVM_PERF);

for (const backend of ['cpu', 'gpu']) {
  await t.test(
    `hashes in names, and indicators after escapes: ${backend}`,
    { ...(backend === 'gpu' && needsAdapter) },
    async (t) => {
      const server = await startServer(t, { backend });
      const usual = server.service.tuning;
      const count = async (input, options) =>
        (await server.scan('feed', [input], { countOnly: true, ...options })).body.summary.hits;
      await server.call('PUT', '/v1/rulesets/feed?format=indicators', FEED.join('\n'));
      t.same(await marked(server, TEXT), MARKED);
      t.equal(await count(TEXT), HITS);
      // The rest is the host's work, and slow on an emulated GPU.
      if (backend === 'gpu') return;
      t.equal(await count(TEXT, { decode: ['escape', 'percent'] }), HITS, 'the layer finds none again');

      server.service.tuning = { ...usual, maxCandidates: 16 };
      t.equal(await count(TEXT, { decode: [] }), HITS, 'where candidates are dense');

      // Each piece begins with an indicator, and the one before it ends with the escape.
      server.service.tuning = { ...usual, batchBytes: 64, marginBytes: 0 };
      const values = ESCAPES.flatMap(() => ['evil.test', '10.1.2.3']);
      const pieces = values.map(
        (_, i) => (values[i - 1] ?? '') + ESCAPES[i >> 1].padStart(64 - (values[i - 1] ?? '').length),
      );
      const cut = pieces.join('') + values.at(-1);
      const options = { decode: [], inlineAllow: false };
      t.equal((await server.scan('feed', [cut], options)).body.hits.length, values.length, 'at a cut');
      const base64 = Buffer.from(`\ufeff${cut}`, 'utf16le').toString('base64');
      t.equal(await count({ base64 }), values.length, 'in UTF-16');
    },
  );
}
