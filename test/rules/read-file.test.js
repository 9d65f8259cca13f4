import t from 'tap';
import { DEFAULT_LIMITS } from '../../dist/src/base/limits.js';
import { compileRules } from '../../dist/src/rules/compile.js';
import { readRuleFile } from '../../dist/src/rules/read-file.js';
import { fileSource } from '../../dist/src/rules/source.js';

const read = (text, files = {}) =>
  readRuleFile(Buffer.from(text), 'gitleaks', { readPath: (path) => Buffer.from(files[path]) });
const rule = (id, more = "regex = 'x'") => `[[rules]]\nid = '${id}'\n${more}\n`;
const said = (remarks) => remarks.map(({ ruleId, message }) => `${ruleId}: ${message}`);

function saysAll(t, remarks, patterns, title) {
  t.match(said(remarks), patterns, title);
  t.equal(remarks.length, patterns.length, 'and nothing else');
}

await t.test('every key, in any case', async (t) => {
  const { definition, errors, warnings } = read(`
    TITLE = 't'
    description = 'd'
    minversion = 'v8.25.0'
    [[Allowlists]]
    PATHS = ['^a']
    [[Allowlists]]
    targetrules = ['b']
    commits = ['abc']
    [[RULES]]
    ID = 'a'
    Description = 'about'
    Regex = '(x)'
    Path = 'p'
    SECRETGROUP = 1
    Entropy = 3
    Keywords = ['k']
    Tags = ['t']
    [RULES.AllowList]
    regextarget = 'line'
    Regexes = ['r']
    StopWords = ['s']
    Condition = '&&'
    [[RULES.Required]]
    Id = 'b'
    withinlines = 0
    [[RULES]]
    id = 'b'
    regex = ''
    path = 'q'
    secretGroup = 0
    entropy = 0.0
    keywords = []
    skipreport = true`);
  const allow = [{ regexes: ['r'], regexTarget: 'line', stopwords: ['s'], condition: '&&' }];
  const filters = {
    path: 'p',
    secretGroup: 1,
    minEntropy: 3,
    keywords: ['k'],
    required: [{ id: 'b', withinLines: 0 }],
  };
  t.strictSame(definition, {
    rules: [
      { id: 'a', description: 'about', tags: ['t'], regex: '(x)', ...filters, allow },
      { id: 'b', path: 'q', skipReport: true, allow: [{ commits: ['abc'] }] },
    ],
    allow: [{ paths: ['^a'] }],
    dialect: 'gitleaks',
  });
  t.same([errors, warnings], [[], []]);
});

await t.test('extending', async (t) => {
  const files = {
    base: `[extend]\npath = 'root'\n[[allowlists]]\ntargetRules = ['both']\npaths = ['lost']
      ${rule('both', "regex = '(b)'\ndescription = 'base'\nentropy = 2\nkeywords = ['b']\n[rules.allowlist]\npaths = ['b']")}
      ${rule('off', "regex = 'b'\nkeywords = ['b']")}${rule('gone')}
      ${rule('needy', "regex = 'n'\n[[rules.required]]\nid = 'gone'")}`,
    root: `[extend]\npath = 'unread'\n[allowlist]\nstopwords = ['root']\n${rule('deep')}`,
  };
  const { definition, errors, warnings } = read(
    `[extend]\npath = 'base'\ndisabledRules = ['off', 'gone', 'unknown']
    [[allowlists]]\ntargetRules = ['deep']\npaths = ['t']
    ${rule('both', "secretGroup = 1\nentropy = 0\nskipReport = true\nkeywords = ['c']\n[rules.allowlist]\npaths = ['c']")}
    ${rule('off', "regex = 'c'")}`,
    files,
  );
  const merged = { secretGroup: 1, minEntropy: 2, keywords: ['b', 'c'], allow: [{ paths: ['b'] }, { paths: ['c'] }] };
  t.strictSame(definition.rules, [
    { id: 'both', description: 'base', regex: '(b)', ...merged },
    { id: 'off', regex: 'c' },
    { id: 'needy', regex: 'n', skipReport: true },
    { id: 'deep', regex: 'x', allow: [{ paths: ['t'] }] },
  ]);
  t.same([definition.allow, errors], [[{ stopwords: ['root'] }], []]);
  const lost = [/in "root": a third/, /^unknown: /, /`targetRules` \["both"\] is lost/, /^both: `skipReport`/];
  saysAll(t, warnings, [...lost, /^needy: it is never reported/]);
  t.equal(
    read(`[extend]\npath = 'self'`, { self: `[extend]\npath = 'self'\n${rule('a')}` }).definition.rules.length,
    1,
  );
});

await t.test('a fault in a rule leaves out only that rule', async (t) => {
  const faults = [
    ["regex = 'a{2,1}'", /invalid repeat/],
    ["path = '('", /in `path`/],
    ["description = 'no pattern'", /neither `regex` nor `path`/],
    ["regex = '(a)'\nsecretGroup = 2", /has 1 group/],
    ["regex = 'a'\nREGEX = 'b'", /as regex and as REGEX/],
    ["regex = 'a'\nentropy = 'high'", /`entropy` must be a number/],
    ["regex = 'a'\nentropy = nan", /`entropy` must be a number/],
    ["regex = '(a)'\nsecretGroup = 1.5", /whole number/],
    ["regex = 'a'\nkeywords = 'a,b'", /list of strings/],
    ["regex = 'a'\nallowlist = 'a'", /must be a table/],
    ["regex = 'a'\nallowlist = {paths = ['a']}\nallowlists = [{paths = ['a']}]", /not both/],
    ["regex = 'a'\nallowlist = {paths = []}", /`allowlist` has no test/],
    ["regex = 'a'\nallowlists = [{regexes = ['a', '[']}]", /in `allowlists\[0\]\.regexes\[1\]`/],
    ["regex = 'a'\nallowlist = {paths = ['a'], condition = 'XOR'}", /OR or AND/],
    ["regex = 'a'\nallowlist = {regexes = ['a'], regexTarget = 'Line'}", /secret, match, line/],
    ["regex = 'a'\nrequired = [{id = 'none'}]", /no rule of the same file/],
    ["regex = 'a'\nrequired = [{withinLines = 1}]", /has no `id`/],
  ];
  const { definition, errors } = read(
    faults.map(([text], i) => rule(`r${i}`, text)).join('') + rule(' ') + rule('good'),
  );
  for (const [i, [text, pattern]] of faults.entries()) {
    saysAll(
      t,
      errors.filter(({ ruleId }) => ruleId === `r${i}`),
      [pattern],
      text,
    );
  }
  t.match(
    errors.find(({ ruleId }) => ruleId === `(rule ${faults.length + 1})`),
    { message: /no `id`/ },
  );
  t.same(definition.rules, [{ id: 'good', regex: 'x' }]);
});

await t.test('any other fault leaves no rule', async (t) => {
  const faults = [
    ["title = 'a'\nb = = 1", /not valid TOML at line 2, column 5/],
    ["minVersion = 'new'", /must be a version/],
    ["[extend]\nuseDefault = true\npath = 'a'", /not both/],
    ['[extend]\nuseDefault = true', /--gitleaks-default$/],
    ["[extend]\npath = 'none'", /"none" cannot be read/],
    ["[extend]\npath = 'broken'", /in "broken": not valid TOML/],
    ["[allowlist]\npaths = ['a']\n[[allowlists]]\npaths = ['a']", /not both/],
    ["[allowlist]\npaths = ['(']", /^\(allowlist\): in `allowlist.paths\[0\]`/],
    ["[[allowlists]]\ntargetRules = ['b']\npaths = ['a']", /names "b", which is no rule/],
    ['# \0', /line 1 is not UTF-8/],
  ];
  for (const [text, pattern] of faults) {
    const { definition, errors } = read(`${text}\n${rule('a')}`, { broken: '[' });
    saysAll(t, errors, [pattern], text);
    t.same(definition.rules, []);
  }
});

await t.test('what is ignored or converted is named', async (t) => {
  const { definition, warnings } = read(`minVersion = '9.0.0'\nrule = 1\n[extend]\nurl = 'u'\ndisabledRules = ['a']
    ${rule('a')}${rule('a', "regex = '(y)'\nsecretGroup = '1'\nkeywords = 'k'\nskipReport = 'false'\nkeyword = ['k']")}`);
  t.strictSame(definition.rules, [{ id: 'a', regex: '(y)', secretGroup: 1, keywords: ['k'] }]);
  const converted = [/read as 1/, /read as \["k"\]/, /read as false/];
  saysAll(t, warnings, [/minVersion/, /replaces/, ...converted, /^a: .*"keyword"/, /url/, /disabledRules/, /"rule"/]);
});

await t.test('a file gives the same set however it was saved', async (t) => {
  const samples = {
    gitleaks: `# é\n[[rules]]\nid = "café"\ndescription = """\none\ntwo"""\nregex = '''a\nb'''\n`,
    json: '{"rules": [\n{"id": "café", "regex": "a"}\n]}\n',
    indicators: '# é\ncafé[.]fr\n',
  };
  for (const [format, text] of Object.entries(samples)) {
    const digestOf = (file) => {
      const source = fileSource(readRuleFile(Buffer.from(file), format));
      return compileRules({ source, skipInvalid: false, limits: DEFAULT_LIMITS }).set.digest;
    };
    const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const wide = () => Buffer.from(windows, 'utf16le');
    const variants = [`\ufeff${text}`, windows, wide(), wide().swap16(), `${text}\n \n\n`, text.trimEnd()];
    t.same(new Set(variants.map(digestOf)), new Set([digestOf(text)]), format);
    t.match(readRuleFile(Buffer.from(text, 'latin1'), format).errors, [{ message: /not UTF-8/ }]);
  }
});

await t.test('JSON files are checked as requests are', async (t) => {
  const errorsOf = (value) => readRuleFile(Buffer.from(JSON.stringify(value)), 'json').errors;
  const rules = [{ id: 'a', allow: [{ paths: 'p' }] }, null, { id: 'c', severity: 'dire' }, { regex: 'a' }];
  saysAll(t, errorsOf(rules), [
    /^a: `rules\/0\/allow\/0\/paths` must be a list/,
    /an object/,
    /^c: .*info/,
    /have `id`/,
  ]);
  saysAll(t, errorsOf({ rules: [], title: 'n' }), [/unknown field: "title"/]);
  saysAll(t, readRuleFile(Buffer.from('{'), 'json').errors, [/not valid JSON/]);
  saysAll(t, readRuleFile(Buffer.from('[]'), 'json', { flags: { bytes: true } }).errors, [/`bytes` is for lists/]);
});
