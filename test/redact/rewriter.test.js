// The rewriter by itself, which is quick enough for thousands of broken documents and cuts.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { Rewriter } from '../../dist/src/render/redact/rewriter.js';
import * as gen from '../support/generators.js';

const PARTS = [
  ...'{}[],:"\n <>/=&;\\\'\té😀!?a1-',
  ...[
    '{"k":',
    '123,',
    '"v",',
    '\\u00e9',
    '""',
    '\r\n',
    '<a>',
    '</a>',
    '<a b="',
    '&amp;',
    '<!--',
    '-->',
    '<![CDATA[',
    ']]>',
  ],
  ...['1,"b",c\n', 'x'.repeat(400), '7'.repeat(300), 'SECRET'],
];
const STARTS = ['', '{"a":[', '[\n', 'a,b,c\n1,2,3\n', '<?xml?><r>', '<r>', 'log '];
const text = fc
  .tuple(fc.constantFrom(...STARTS), fc.array(fc.constantFrom(...PARTS), { maxLength: 80, size: 'max' }))
  .map(([start, parts]) => start + parts.join(''));
const replacementOf = (replace, keepLast) => ({
  replace,
  keepLast,
  name: 'r',
  label: Buffer.from('[r]'),
  isGeneric: false,
});
const REPLACEMENTS = [
  replacementOf('label', 0),
  replacementOf('remove', 0),
  replacementOf('mask', 0),
  replacementOf('mask', 2),
];

function rewrite(bytes, spans, options, cuts) {
  const rewriter = new Rewriter({ of: (rule) => REPLACEMENTS[rule] }, options);
  const { scale } = rewriter;
  const read = (start, target) => bytes.copy(target, 0, start, start + target.length);
  const chunks = [...cuts, bytes.length].flatMap((cut, i) => {
    for (const [start, end, rule] of spans.filter(([start]) => start >= (cuts[i - 1] ?? 0) && start < cut))
      rewriter.spans.add(Math.floor(start / scale), Math.ceil(end / scale), rule, 0, 0, 0);
    return [...rewriter.write(read, cut, i === cuts.length)];
  });
  return Buffer.concat(chunks);
}

await t.test('cuts change nothing, and no secret stays, whatever the text is taken for', async (t) => {
  const shares = fc.array(fc.noBias(fc.nat(999)), { maxLength: 12 });
  const formats = fc.constantFrom(undefined, undefined, 'json', 'csv', 'xml');
  let secrets = 0;
  const property = fc.property(text, shares, shares, formats, fc.boolean(), (input, starts, ends, format, isWide) => {
    const encode = (part) => Buffer.from(part, isWide ? 'utf16le' : 'utf8');
    const bytes = encode(isWide ? `\ufeff${input}` : input);
    const placeOf = (share) => Math.floor((share * bytes.length) / 1000);
    const spans = starts.map((share) => [
      placeOf(share),
      Math.min(bytes.length, placeOf(share) + 1 + (share % 23)),
      share % 4,
    ]);
    const options = { encoding: isWide ? 'utf-16le' : undefined, format, isText: true };
    const cuts = ends.map(placeOf).sort((a, b) => a - b);
    const whole = rewrite(bytes, spans, options, []);
    assert.equal(rewrite(bytes, spans, options, cuts).toString('latin1'), whole.toString('latin1'));
    assert.ok(isWide ? whole.toString('utf16le').isWellFormed() : !String(whole).includes('\ufffd'));

    const secret = encode('SECRET');
    const found = [];
    for (let at = 0; (at = bytes.indexOf(secret, at)) >= 0;) found.push([at, (at += secret.length), 0]);
    secrets += found.length;
    assert.doesNotMatch(rewrite(bytes, found, options, cuts).toString(isWide ? 'utf16le' : 'utf8'), /SE|CR|ET/);
  });
  fc.assert(property, gen.runs(3000));
  t.ok(secrets > 1000, `${secrets} secrets`);
});
