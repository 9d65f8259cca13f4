// Generated rules, inputs and cuts: the output is the input with a scan's merged spans replaced, and keeps its format.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { parseDocument } from 'htmlparser2';
import t from 'tap';
import * as gen from '../support/generators.js';
import { CARD, EMAIL, mergedSpans, redact, replaced } from '../support/redaction.js';
import { GITHUB_TOKEN } from '../support/cli.js';
import { inChunks, onEachBackend, startServer } from '../support/server.js';

const check = (count, ...parts) =>
  fc.assert(fc.asyncProperty(...parts), { ...gen.runs(count), includeErrorInReport: true, endOnFailure: true });
const sameBytes = (actual, expected) => assert.equal(actual.toString('latin1'), expected.toString('latin1'));

/** A pause makes the service scan what it has, so these are the cuts of a live stream. */
async function* withPauses(bytes, shares) {
  const cuts = shares.map((share) => Math.floor((share * bytes.length) / 100)).sort((a, b) => a - b);
  const atLineEnds = cuts.map((cut, i) => (i % 2 === 0 && bytes.indexOf('\n', cut) + 1) || cut).sort((a, b) => a - b);
  for (const [i, cut] of atLineEnds.entries()) {
    yield bytes.subarray(atLineEnds[i - 1] ?? 0, cut);
    await sleep(35);
  }
  yield bytes.subarray(atLineEnds.at(-1) ?? 0);
}
const pauses = fc.array(fc.nat(100), { maxLength: 3 });

const regex = gen.pattern({ words: gen.word, classes: gen.CLASSES, openers: ['(', '(?:', '(?i:', '(?m:', '(?s:'] });
const literal = fc.array(gen.word, { minLength: 1, maxLength: 3 }).map((words) => words.join(''));
const anyRules = fc
  .array(fc.oneof(fc.record({ regex }), fc.record({ regex }), fc.record({ literal })), { minLength: 1, maxLength: 4 })
  .map((rules) => rules.map((rule, i) => ({ id: `R${'XYWV'[i]}`, ...rule })));

const base64 = (text) => Buffer.from(text).toString('base64');
const prose = fc
  .array(
    fc.constantFrom(
      ...[CARD, '4111 1111 1111 1111', EMAIL, '203.0.113.9', 'SSN 536-41-7285', GITHUB_TOKEN, 'é', 'paid', 'with'],
      ...['postgres://app:Vq7mZ2rk9L@db/main', base64(`to ${EMAIL} and ${CARD}`), 'bob\\u0040corp.test', '\n', '\r\n'],
      Buffer.from(`mail ${EMAIL}`).toString('hex'),
      'filler '.repeat(200),
    ),
    { minLength: 5, maxLength: 40 },
  )
  .map((words) => words.join(' '));

/** These match across quotes, separators, escapes, tags and characters. */
const CROSSING = [
  { id: 'across', regex: '(?s)Z.{1,14}?Q' },
  { id: 'digits', regex: '77\\d' },
  { id: 'half "<&,', hex: 'a9' },
  { id: 'letter', regex: 'u00|[nt]W|mp;W' },
];
const value = fc
  .array(fc.constantFrom(...'ZZQQW"\\\n\t,;<>&\'é😀 a', '7771', '\u0001'), { maxLength: 8 })
  .map((parts) => parts.join(''));
const replace = fc.constantFrom('label', 'mask&keepLast=2', 'remove', 'token');
const KEY = { 'x-redact-key': 'a key' };

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    value,
    fc.constantFrom(7771, -177712.5, 7.771e21, 5, true, null),
    fc.array(tie('json'), { maxLength: 5 }),
    fc.dictionary(value, tie('json'), { maxKeys: 4 }),
  ),
}));
const asAscii = (text) => text.replace(/[^\0-~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
/** Keys can be redacted into each other, so the shape is read from the text: each value becomes a 0. */
const shapeOfJson = (text) => text.replace(/"(?:[^"\\]|\\.)*"|[\w.+-]+/g, '0');

const FORMATS = {
  JSON: {
    text: fc
      .tuple(fc.array(json, { minLength: 3, maxLength: 12 }), fc.nat(2), fc.boolean())
      .map(([values, style, isAscii]) => {
        const texts = style === 2 ? values.map((one) => JSON.stringify([one])) : [JSON.stringify(values, null, style)];
        return (isAscii ? texts.map(asAscii) : texts).join('\n');
      }),
    shapeOf(text) {
      (text.startsWith('[\n') ? [text] : text.split('\n')).forEach((part) => JSON.parse(part));
      return shapeOfJson(text);
    },
  },
  CSV: {
    text: fc
      .tuple(
        fc.array(fc.tuple(value, value, value), { minLength: 2, maxLength: 30 }),
        fc.constantFrom(',', ';', '\t'),
        fc.constantFrom('\n', '\r\n'),
      )
      .map(([rows, separator, lineEnd]) => {
        const cell = (text) =>
          /["\n]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
        return [['a', 'b', 'c'], ...rows].map((row) => row.map(cell).join(separator) + lineEnd).join('');
      }),
    shapeOf: (text) => parse(text, { delimiter: text[1] }).map((row) => row.length),
  },
  XML: {
    text: fc.array(fc.tuple(value, value, fc.nat(3)), { minLength: 2, maxLength: 20 }).map((items) => {
      const escaped = (text) =>
        text.replace(/[&<>"]/g, (char) => (char === '&' ? '&amp;' : `&#${char.charCodeAt(0)};`));
      const bodies = [escaped, escaped, (text) => `<![CDATA[${text}]]>`, (text) => `<!--${text}-->`];
      const elements = items.map(([id, text, kind]) => `<item id="${escaped(id)}">${bodies[kind](text)}</item>`);
      return `<list>${elements.join('')}</list>`;
    }),
    shapeOf(text) {
      const markup = text.replace(/<!\[CDATA\[.*?\]\]>|<!--.*?-->/gs, '');
      assert.doesNotMatch(markup, /&(?!amp;|#\d+;)|<(?!\/?(?:list|item)>|item id="[^"<]*">)/);
      const [list] = parseDocument(text, { xmlMode: true }).children;
      return list.children.map(({ name, attribs }) => [name, Object.keys(attribs)]);
    },
  },
};

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend });
  const usual = server.service.tuning;
  await server.put('crossing', ...CROSSING);

  await t.test('any rules, on any bytes', async (t) => {
    let spanCount = 0;
    await check(
      20,
      anyRules,
      gen.input(gen.word, { invalid: true }),
      gen.tuning,
      pauses,
      async (rules, tail, tuning, shares) => {
        fc.pre((await server.put('any', ...rules)).status < 300);
        const input = Buffer.concat([Buffer.from('text\n'), tail]);
        server.service.tuning = usual;
        const spans = mergedSpans((await server.upload('any', input)).hits);
        server.service.tuning = tuning;
        sameBytes(await redact(server, 'any?format=text', withPauses(input, shares)), replaced(input, spans));
        spanCount += spans.length;
      },
    );
    t.ok(spanCount > 200, `${spanCount} spans agree`);
  });

  await t.test('the built-in sets with their layers, in UTF-8 and UTF-16', async (t) => {
    let spanCount = 0;
    await check(6, prose, gen.tuning, pauses, fc.boolean(), async (text, tuning, shares, isWide) => {
      const encode = (part) => Buffer.from(part, isWide ? 'utf16le' : 'utf8');
      const input = encode(`${isWide ? '\ufeff' : ''}Log\n${text}`);
      server.service.tuning = usual;
      const spans = mergedSpans((await server.upload('secrets,pii', input)).hits);
      server.service.tuning = { ...usual, batchBytes: 200 + tuning.batchBytes, marginBytes: tuning.marginBytes };
      const expected = replaced(input, spans, ({ ruleId }) => encode(`[${ruleId}]`));
      sameBytes(await redact(server, 'secrets,pii', withPauses(input, shares)), expected);
      spanCount += spans.length;
    });
    t.ok(spanCount > 20, `${spanCount} spans agree`);
  });

  for (const [name, { text, shapeOf }] of Object.entries(FORMATS)) {
    await t.test(`${name} keeps its shape, however it is cut`, async (t) => {
      let changed = 0;
      await check(backend === 'cpu' ? 40 : 8, text, replace, gen.tuning, async (input, how, tuning) => {
        server.service.tuning = usual;
        const whole = await redact(server, `crossing?replace=${how}`, input, KEY);
        const output = new TextDecoder('utf-8', { fatal: true }).decode(whole);
        assert.deepEqual(shapeOf(output), shapeOf(input), output);
        if (how === 'label') assert.doesNotMatch(output, /77\d|é/);
        server.service.tuning = { ...usual, batchBytes: tuning.batchBytes, marginBytes: tuning.marginBytes };
        sameBytes(await redact(server, `crossing?replace=${how}`, inChunks(Buffer.from(input), 50), KEY), whole);
        changed += Number(output !== input);
      });
      t.ok(changed > 4, `${changed} were changed`);
    });
  }
});
