// The device drops the signs of runs that hold nothing, so it must decode each run just as the host does.
import { isUtf8 } from 'node:buffer';
import fc from 'fast-check';
import t from 'tap';
import { QUOTED_PRINTABLE, TEXT_ESCAPES } from '../../dist/src/worker/decoding/escapes.js';
import * as gen from '../support/generators.js';
import { eventually, needsAdapter, startServer } from '../support/server.js';
import { hintedScan } from '../support/telemetry.js';

// lavapipe would spend longer on optimising each kernel than on running it.
process.env.GALLIVM_PERF = 'nopt';
t.teardown(() => delete process.env.GALLIVM_PERF);

const ESCAPES = [
  ...String.raw`\a \b \f \n \r \t \v \" \' \/ \\ \q \0 \08 \101 \400 \x41 \x4 \xc3\xA9 \u0041 \u00e9 \u20AC \u004
    \U0001f600 \U00110000 \ud83d\ude00 \ud83d &lt; &gt; &amp; &quot; &apos; &nbsp; &quot &lt & &#65; &#x41; &#X20ac;
    &#6a; &#; &#x; &#0000000000000000065; &#00000000000000000065; &#4294967361; é 7 ; m`.split(/\s+/),
  ...['\x1b[m', '\x1b[1;31m', '\x1b[K', '\x1b[2J', '\x1b', `\x1b[${'1'.repeat(17)}m`, `\x1b[${'1'.repeat(18)}m`, '\t'],
];
const QUOTED = [...'=3D =3d =5F =2B =41 =30 =09 =0A =0D =00 =7F =7E =20 =C3=A9 =3 = é'.split(' '), '=\n.', '=\r\n.'];

/** Lines, and for each a literal that only its exact decoding matches. */
function casesOf(name, parts, first, codecs) {
  const mixed = fc.sample(fc.array(fc.constantFrom(...parts), { maxLength: 5 }), gen.runs(60));
  return [...parts.map((part) => [part]), ...mixed].flatMap((some, i) => {
    const line = `${name}${i}${first} is ${some.join('')}.`;
    const decoded = codecs.reduce((bytes, codec) => codec.decode(bytes), Buffer.from(line));
    const isOneLine = codecs.length === 1 || decoded.every((byte) => byte >= 0x20);
    return isUtf8(decoded) && isOneLine ? { line, literal: decoded.toString() } : [];
  });
}

await t.test('runs that the device screens', { ...needsAdapter }, async (t) => {
  const server = await startServer(t, { backend: 'gpu', workers: 1, tuning: { segmentBytes: 32, screenedBytes: 0 } });
  const cases = [
    ...casesOf('a', ESCAPES, String.raw`\"`, [TEXT_ESCAPES]),
    ...casesOf('b', ESCAPES.slice(7), String.raw`\\/`, [TEXT_ESCAPES, TEXT_ESCAPES]),
    ...casesOf('c', QUOTED, '=21', [QUOTED_PRINTABLE]),
    ...['f~?>>', 'g???>', 'h\t"7'].flatMap((text) =>
      ['base64', 'base64url', 'hex'].map((layer, i) => {
        const literal = text + '.'.repeat(1 + i);
        return { line: `(${Buffer.from(literal).toString(layer)}${layer === 'hex' ? '7' : ''})`, literal };
      }),
    ),
    { line: '"i%2f%2F%2g%c3%a9%"', literal: 'i//%2gé%' },
    { line: 'k is\\/\x01', literal: 'k is/' },
    { line: 'l_is%2F\x01', literal: 'l_is/' },
    { line: 'j%5C/1', literal: 'j/1' },
    ...[3730, 3750, 3860].map((width) => ({ line: `${' '.repeat(width)}d\\/${width}.`, literal: `d/${width}.` })),
  ];
  const rules = cases.map(({ literal }, i) => ({ id: String(i), literal }));
  rules.push({ id: 'window', regex: String.raw`\d{3}/\d{4}\b` }, { id: 'end', literal: 'e! end=' });
  // These see a word or digits in their place too.
  rules.push(...['far', 'cut'].map((id) => ({ id, regex: `\\b${id} +z-z-z-z !` })));
  rules.push({ id: 'late', regex: '[a-z]-[a-z]+ +LATE_1' });
  await server.call('PUT', '/v1/rulesets/lines', { rules, dialect: 'gitleaks' });
  const scan = (...texts) =>
    hintedScan(
      server,
      'lines',
      texts.map((text) => ({ text })),
      { executionMode: 'interpreter' },
    );

  // There is room for only a few signs in each segment, and the rest would go to the host.
  const gap = `\n${' '.repeat(96)}\n`;
  const empty = [String.raw`print("one\n", \\"two\\")`, 'x =\n  y', 'endRanks', '0.20755375', 'a%20b', ''].join(gap);
  const path = String.raw`C:\Users\tom`;
  await eventually(async () => (await scan(empty, path)).batches[0].survivors === 0);
  t.pass('once the stage is compiled, runs that hold nothing do not reach the host');

  const { hits } = await scan(
    cases.map(({ line }) => line).join(gap),
    String.raw`at 555\/1234`,
    'e=21 end=',
    `far${' '.repeat(250)}ei16LXoteg== !`,
  );
  server.service.tuning = { ...server.service.tuning, batchBytes: 4096, marginBytes: 0 };
  // The cut parts each of them from the rest of its line.
  const early = `${' '.repeat(4000)}cut${' '.repeat(200)}z%2Dz-z-z !`;
  const late = `${' '.repeat(3806)}z%2D${'y'.repeat(150)}${' '.repeat(250)}LATE_1`;
  for (const text of [early, late]) hits.push(...(await scan(text + gap)).hits);
  const missed = rules.filter(({ id }) => !hits.some(({ ruleId }) => ruleId === id));
  t.same(missed, []);
});
