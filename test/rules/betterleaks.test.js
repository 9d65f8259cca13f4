import t from 'tap';
import { startServer } from '../support/server.js';

const server = await startServer(t);
const ruleOf = (filter, id = 'key') => `[[rules]]\nid = '${id}'\nregex = 'key=(\\w+)'\nfilter = '''\n${filter}\n'''\n`;
const put = (toml, query = '') => server.call('PUT', `/v1/rulesets/better?format=gitleaks${query}`, toml);
const INPUTS = [
  { name: 'a.txt', text: 'key=aaaaaaaa' },
  { name: 'b.txt', text: 'key=Zx8Qw3Lk # Example:' },
  { name: 'test/c.md', text: 'key=MOCK_9Vb2Nm' },
];

async function kept(toml) {
  const { body } = await put(toml);
  if (body.errors) return body.errors;
  return (await server.scan('better', INPUTS)).body.hits.map(({ inputIndex }) => 'abc'[inputIndex]).join('');
}

await t.test('filters are evaluated, as CEL and as Expr write them', async (t) => {
  const cases = [
    ['entropy(finding["secret"]) <= 2.5', 'bc'],
    ['filter.entropy(finding["secret"]) < 3', 'bc'],
    ['containsAny(finding["secret"], ["mock_"])', 'ab'],
    ['filter.matchesAny(attributes[?"path"].orValue(""), [r"""(?i)\\.MD$"""])', 'ab'],
    ['matchesAny(get(attributes, "path", ""), [\n `^a\\.`,\n `"or"`\n])', 'bc'],
    ['!matchesAny(finding["match"], [`=[[:upper:]]`]) || finding["line"] contains "Example:"', 'c'],
    ['// Why\nfinding.rule_id == "key" and not (len(finding["secret"]) > 8)', 'c'],
    ['attributes["path"].startsWith("test/") && finding["secret"] == "other"', 'abc'],
    ['attributes["git.sha"] != "x"', 'abc'],
  ];
  for (const [filter, expected] of cases) t.equal(await kept(ruleOf(filter)), expected, filter);
});

await t.test('`prefilter` and `filter` hold for all rules, and `validate` is passed over', async (t) => {
  const top = `prefilter = 'attributes["path"].endsWith(".md")'\nfilter = 'finding["secret"] == "aaaaaaaa"'\n`;
  const toml = `betterleaksMinVersion = 'v1.6.0'\n${top}${ruleOf('false')}validate = 'http.get("x", {})'`;
  t.equal(await kept(toml), 'b');
  t.same((await put(toml)).body.warnings, []);
  t.match((await put(ruleOf('attributes[?"git.message"].hasValue()'))).body.warnings, [{ message: /git\.message/ }]);
});

await t.test('what cannot be evaluated is refused by name', async (t) => {
  const cases = [
    ['filter.failsTokenEfficiency(finding["secret"])', /`failsTokenEfficiency` is not supported/],
    ['finding["secret"].matches("(a+)+b")', /`matches` is not supported/],
    ['[1, 2].all(x, x > 0)', /`all` is not supported/],
    ['finding["context"] == ""', /context/],
    ['matchesAny(finding["secret"], [finding["line"]])', /written out/],
    ['matchesAny(finding["secret"], ["(?=a)"])', /lookahead/],
    ['entropy(finding["secret"])', /true or false/],
    ['let a = 1; a > 0', /^in `filter`/],
  ];
  const toml = cases.map(([filter], i) => ruleOf(filter, `r${i}`)).join('') + ruleOf('false');
  const errors = cases.map(([, message], i) => ({ ruleId: `r${i}`, message }));
  t.match(await put(toml), { status: 422, body: { errors } });
  t.match((await put(toml, '&skipInvalid')).body, { ruleCount: 1, rejected: errors });
  t.equal((await put(`filter = 'other()'\n${ruleOf('false')}`, '&skipInvalid')).status, 422);
  const inline = await server.scan([{ id: 'r', regex: 'a', allow: [{ expression: '1 +' }] }], ['a']);
  t.match(inline.body.errors, [{ ruleId: 'r', message: /allow\/0\/expression/ }]);
});
