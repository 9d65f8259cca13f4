import t from 'tap';
import { parse } from '../../dist/src/regex/parse.js';
import { spansOf, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

await t.test('a syntax error has its offset in bytes, and a reason', async (t) => {
  const cases = [
    ['a(b', 1, /missing closing `\)`/],
    ['é€)', 5, /unexpected `\)`/],
    ['a[bc', 1, /missing closing `]`/],
    ['[]', 0, /missing closing `]`/],
    ['x[z-a]', 2, /`z-a`: its end is before its start/],
    ['[[:word:][:wurd:]]', 9, /unknown POSIX class/],
    ['a\\p{Klingon}', 1, /unknown Unicode class/],
    ['\\p{L', 0, /missing closing `}`/],
    ['a|*', 2, /nothing before it/],
    ['ab++', 2, /put the first repeat in a group/],
    ['a{2,1}', 1, /minimum is above its maximum/],
    ['a{1001}', 1, /at most 1000/],
    ['(a{100}){11}', 8, /multiply to at most 1000/],
    ['😀\\', 4, /trailing backslash/],
    ['(a)\\1', 3, /backreferences/],
    ['a\\Z', 1, /invalid escape sequence `\\Z`/],
    ['\\xg0', 0, /two hex digits/],
    ['\\x{110000}', 0, /highest code point/],
    ['a(?<!b)', 1, /lookbehind/],
    ['(?x)a', 0, /the flags are/],
    ['(?>a)', 0, /unsupported group/],
    ['(?P<a b>c)', 0, /group name/],
  ];
  for (const [pattern, offset, message] of cases) t.throws(() => parse(pattern), { offset, message }, pattern);
  t.throws(() => parse('é\\x{100}', { bytes: true }), { offset: 2, message: /highest byte/ });
});

await t.test('extreme patterns are answered, and so are other requests meanwhile', async (t) => {
  const server = await startServer(t);
  await server.put('token', TOKEN_RULE);
  const nested = (opening, closing, depth) => `${opening.repeat(depth)}a${closing.repeat(depth)}`;
  const everyOtherChar = Array.from({ length: 15_000 }, (_, i) => String.fromCodePoint(0x4e00 + 2 * i)).join('');
  const accepted = {
    '30,000 groups': [nested('(', ')', 30_000), 'bab', [[1, 2]]],
    'nested loops': [nested('(', ')+', 20_000), 'baab', [[1, 3]]],
    'nested loops that can be empty': [nested('(', ')*', 20_000), 'baab', [[1, 3]]],
    'nested choices': [nested('(b|', ')', 15_000), 'cac', [[1, 2]]],
    'nested sequences': [`^${nested('(b', ')', 20_000)}`, `${'b'.repeat(20_000)}a`, [[0, 20_001]]],
    'nested sequences, and a near miss': [nested('(b', ')', 2000), `c${'b'.repeat(1999)}a`, []],
    'a large class, repeated': ['\\pL{1000}', ` ${'é'.repeat(1000)}`, [[1, 2001]]],
    'a class of 15,000 ranges': [`[${everyOtherChar}]+`, '\u4e01\u4e00\u4e02', [[3, 9]]],
    'a DFA of 2^1000 states': ['[ab]*a[ab]{999}c', `a${'b'.repeat(999)}c`, [[0, 1001]]],
  };
  for (const [title, [regex, text, spans]] of Object.entries(accepted)) {
    const answer = await server.scan([{ id: 'r', regex }], [text]);
    t.same(answer.hits ? spansOf(answer) : answer.text, spans, title);
  }
  const refused = {
    'unclosed groups': ['('.repeat(60_000), /missing closing/],
    'repeats of large classes': ['\\pL{1000}'.repeat(7000), /too large/],
    'many large classes': ['\\pL'.repeat(20_000), /too large/],
  };
  for (const [title, [regex, message]] of Object.entries(refused)) {
    t.match((await server.put('x', { id: 'r', regex })).body.errors, [{ message }], title);
  }

  // This set takes far longer to compile than the test runs; closing its request ends the work.
  const rules = Array.from({ length: 10_000 }, (_, i) => ({ id: `r${i}`, regex: `\\pL{500}${i}` }));
  const costly = server.open('PUT', '/v1/rulesets/costly', { 'content-type': 'application/json' });
  let isAnswered = false;
  costly.request.on('error', () => {}).on('response', () => (isAnswered = true));
  costly.request.end(JSON.stringify({ rules }));
  for (let i = 0; i < 5; i++) t.equal((await server.scan([{ ...TOKEN_RULE, id: `T${i}` }], [TOKEN])).hits.length, 1);
  t.notOk(isAnswered, 'other rules compiled and ran first');
  costly.request.destroy();
});
