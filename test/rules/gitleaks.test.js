// Imported gitleaks files against the reference. TREE_MB sets how much of node_modules is scanned.
import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { findingsIn, loadConfig } from '../support/gitleaks-reference.js';
import { onEachBackend, startServer, temporaryFolder } from '../support/server.js';
import { needsShared, readShared } from '../support/shared-data.js';

const TREE = fileURLToPath(new URL('../../node_modules/', import.meta.url));
const TREE_BYTES = 1e6 * Number(process.env.TREE_MB ?? 2);
const FILES_A_REQUEST = 200;
const COMMIT = 'ABC123';
const FAR = `${'-'.repeat(99)}\n`.repeat(1010);

/** Looks random, and is the same in every run. */
const noise = (seed, length) => hash('sha512', seed, 'base64').replace(/\W/g, '').slice(0, length);

/** Text files from all over the tree, under names that the default allowlist does not leave out for their folder. */
function sampleTree() {
  const paths = readdirSync(TREE, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(TREE, join(entry.parentPath, entry.name)));
  const inputs = [];
  let size = 0;
  for (const { path } of paths
    .map((path) => ({ path, rank: hash('md5', path) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))) {
    if (size >= TREE_BYTES) break;
    const bytes = readFileSync(join(TREE, path));
    if (!isUtf8(bytes) || bytes.length > TREE_BYTES / 8) continue;
    inputs.push({ name: `tree/${path.replaceAll('node_modules', 'packages')}`, text: bytes.toString() });
    size += bytes.length;
  }
  return inputs;
}

function plantedForDefault() {
  const token = (seed) => ['ghp', noise(seed, 36)].join('_');
  const assign = (name, seed) => `${name} = "${noise(seed, 24)}"`;
  const pem = (edge) => `-----${edge} PRIVATE ${'KEY'}-----`;
  const php = `'secret_key' => 'sk_${noise('php', 29)}'`;
  // This rule's keyword is not part of its regex.
  const airtable = `pat${noise('pat', 14)}.${hash('sha256', 'pat')}`;
  const files = {
    'app.js': [
      `é ${token('kept')}`,
      `${token('marked')} // gitleaks:allow`,
      ['ghp', 'ab'.repeat(18)].join('_'),
      ['ghp', noise('short', 35)].join('_'),
      `token = "${token('specific')}"`,
      assign('api_key', 'generic'),
      assign('keyboard', 'match'),
      `${assign('token', 'line')} --mount=type=secret,`,
      `token = "about${noise('stop', 20)}"`,
      `token = "${noise('leak', 20)}NULL"`,
      `${'AKIA'}QWERTYUIO${'EXAMPLE'} ${'AKIA'}QWERTYUIOPASDF27`,
      `sonar.token=${hash('sha1', 'sonar')}`,
      `curl -u 'admin:${noise('curl', 12)}' x`,
      `${pem('BEGIN')}\n${noise('pem', 64)}\n${pem('END')}`,
      `secret=${noise('last', 24)}`,
    ].join('\n'),
    'windows.env': `${assign('password', 'crlf')}\r\nsecret=${noise('cr', 24)}\r\n`,
    'recipe.bb': `LICENSE_key = "${noise('and', 24)}"\n${assign('token', 'half')}\n`,
    'near.txt': `${airtable}\nAirTable`,
    'far.txt': `${airtable}\n${FAR}airtable`,
    'pay.php': php,
    'pay.txt': php,
    'store.p12': 'anything',
    'empty.pfx': '',
    '@octokit/auth-token/README.md': token('readme'),
    'web/YARN.LOCK': token('locked'),
  };
  return Object.entries(files).map(([name, text]) => ({ name, text }));
}

const OWN_BASE = String.raw`
[allowlist]
stopwords = ['Dummy']
[[rules]]
id = 'pin'
regex = 'pin=(\d+)'
keywords = ['bank']
[[rules]]
id = 'retired'
regex = 'pin'`;

const OWN_CONFIG = String.raw`
[extend]
useDefault = true
disabledRules = ['retired']
[[allowlists]]
targetRules = ['pin']
condition = 'and'
commits = ['abc123']
regexes = ['^9']
[[allowlists]]
condition = 'AND'
paths = ['^old/']
commits = ['abc123']
[[allowlists]]
commits = ['abc']
[[rules]]
id = 'pin'
entropy = 1.0
keywords = ['ÉCU']
[[rules]]
id = 'password'
regex = 'pw=(\w+)'
required = [{ id = 'user', withinLines = 1, withinColumns = 4 }, { id = 'host' }]
[[rules]]
id = 'user'
regex = 'user=(\w+)'
keywords = ['absent']
skipReport = true
allowlist = { regexTarget = 'line', regexes = ['(?i)^# ', 'ANON'] }
[[rules]]
id = 'host'
regex = 'host=\w+'
required = [{ id = 'user', withinLines = 0 }]
[[rules]]
id = 'padded'
regex = '\n*<(a*)(b*)>\n*'
[[rules]]
id = 'optional'
regex = 'opt(x)?(y)?'
secretGroup = 2
[[rules]]
id = 'My-GENERIC'
regex = '\b\d{3}'`;

const OWN_INPUTS = Object.entries({
  pins: 'écu pin=1234 pin=1122 pin=9876\n567 pin=4567',
  'pins without a keyword': 'pin=1234',
  'old/pins': 'bank pin=1234',
  met: 'host=h\nuser=u\n    pw=one\npw=two\nuser=v\n     pw=three\nuser=w host=h',
  excused: 'host=h\nuser=anon\npw=one\n\n\nuser=aDUMMY\npw=two\n\n\nuser=u gitleaks:allow\npw=three',
  distant: `host=h\n${FAR}user=u\npw=one`,
  groups: '\n\n<ab>\n\nx<b> <>\r\n<a> gitleaks:allow\n<aa>\nopt optx opty',
}).map(([name, text]) => ({ name, text }));

/** What the reference finds, and which filters it saw both keep and drop something. */
function expect(config, inputs) {
  const outcomes = new Set();
  const findings = inputs.flatMap((input) =>
    findingsIn(config, { ...input, commit: COMMIT }, outcomes).map(({ ruleId, start, end, secret, lineNumber }) =>
      JSON.stringify([input.name, ruleId, start, end, secret, lineNumber]),
    ),
  );
  const isTried = (filter) => outcomes.has(`${filter} keeps`) && outcomes.has(`${filter} drops`);
  return { findings: findings.sort(), isTried };
}

async function scan(t, server, ruleset, inputs) {
  const findings = [];
  const statuses = new Set();
  let bytes = 0;
  for (let first = 0; first < inputs.length; first += FILES_A_REQUEST) {
    const part = inputs.slice(first, first + FILES_A_REQUEST);
    const { hits, summary } = await server.scan(ruleset, part, { decode: [], inlineAllow: true, commit: COMMIT });
    statuses.add(summary.status);
    bytes += summary.bytes;
    for (const hit of hits) {
      const { start, end } = hit.secret ?? hit;
      const secret = Buffer.from(part[hit.inputIndex].text).toString('utf8', start, end);
      findings.push(JSON.stringify([hit.input, hit.ruleId, hit.start, hit.end, secret, hit.line]));
    }
  }
  t.same([...statuses], ['complete']);
  return { findings: findings.sort(), bytes };
}

const untried = ({ isTried }, filters) => filters.filter((filter) => !isTried(filter));
// Shared, so that the second backend finds the sets compiled.
const dataDir = temporaryFolder(t);
const own = expect(loadConfig(OWN_CONFIG, OWN_BASE), OWN_INPUTS);
const ownFilters = ['required', 'withinLines', 'withinColumns', 'reach', 'skipReport', 'commits', 'AND', 'generic'];
t.same(untried(own, ownFilters), [], 'each filter keeps and drops something');

let real;
await t.test("the reference's findings for the default file", { ...needsShared }, async (t) => {
  const file = readShared('rules/gitleaks.toml', 'utf8');
  const inputs = [...plantedForDefault(), ...sampleTree()];
  real = { file, inputs, ...expect(loadConfig(file), inputs) };
  const filters = [
    ...['keywords', 'path', 'path only', 'entropy', 'gitleaks:allow', 'generic', 'global path', 'global allowlist'],
    ...['rule allowlist', 'paths', 'stopwords', 'AND', 'regexes on secret', 'regexes on match', 'regexes on line'],
  ];
  t.same(untried(real, filters), [], 'each filter keeps and drops something');
});

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend, dataDir });
  const put = (name, file) => server.call('PUT', `/v1/rulesets/${name}?format=gitleaks`, file);
  await put('gitleaks', OWN_BASE);
  await put('own', OWN_CONFIG);
  t.same((await scan(t, server, 'own', OWN_INPUTS)).findings, own.findings);

  await t.test('the default file, on a real tree', { ...needsShared }, async (t) => {
    const { ruleCount, rejected, warnings } = (await put('default', real.file)).body;
    t.same([ruleCount, rejected, warnings], [222, [], []]);
    const { findings, bytes } = await scan(t, server, 'default', real.inputs);
    t.same(findings, real.findings);
    t.ok(
      bytes >= 0.8 * TREE_BYTES,
      `${bytes} bytes scanned in ${real.inputs.length} inputs; ${findings.length} findings`,
    );
  });
});
