import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { GITHUB_TOKEN, placesOf, workspace } from '../support/cli.js';

const [KNOWN, ALIKE] = ['ssn: 536-41-7285\n', 'ssn: 536-41-7286\n'];
const FLAGS = ['--ruleset', 'pii', '--baseline', 'known'];
const UPDATE = [...FLAGS, '--update-baseline'];
const entriesIn = (folder) => readFileSync(join(folder, 'known'), 'utf8').split('\n').slice(0, -1).map(JSON.parse);

await t.test('a guessable secret may move, and another like it is new wherever it stands', async (t) => {
  const { scan, write, git, commit } = workspace(t, { a: KNOWN, b: KNOWN, c: KNOWN, d: KNOWN });
  git('init');
  t.has(await scan(['.', ...UPDATE]), { status: 0, summary: { hits: 4 } });
  commit({});
  write({ a: `\n\n  ${KNOWN}`, b: KNOWN + ALIKE, c: ALIKE + KNOWN, d: `\nssn: 446-41-7285\n` });
  git('add', '.');
  const [files, staged] = await Promise.all([scan(['.', ...FLAGS]), scan(['--staged', ...FLAGS])]);
  t.strictSame(placesOf(files), ['b:2', 'c:2', 'd:2']);
  t.strictSame(placesOf(staged), ['b:2', 'c:1', 'd:2']);
  t.notMatch(files.stdout + staged.stdout, /7285|7286|hiddenHashes/);
});

await t.test('an update keeps reasons, and drops only what it looked for', async (t) => {
  const files = { 'in/gone': KNOWN, 'in/moved': KNOWN, 'in/x.log': KNOWN, 'in/locked': KNOWN, out: KNOWN };
  const { run, write, folder } = workspace(t, files);
  await run(['scan', '.', ...UPDATE]);
  const ofOtherRules = { input: 'in/gone', ruleId: 'corp', fingerprint: 'f' };
  const edited = [...entriesIn(folder), ofOtherRules].map((entry) => JSON.stringify({ ...entry, reason: entry.input }));
  const unreadable = 'Rar!\x1a\x07\x00';
  write({
    known: `\ufeff${edited.reverse().join('\r\n\r\n')}`,
    'in/gone': '',
    'in/moved': `\n${KNOWN}`,
    'in/locked': unreadable,
  });
  const { status, stderr } = await run(['scan', 'in', '--exclude', '*.log', ...UPDATE]);
  t.match([status, stderr], [2, 'now has 5 hits: 0 added, 1 removed']);
  t.strictSame(
    entriesIn(folder).map(({ ruleId, reason }) => `${ruleId} ${reason}`),
    ['corp in/gone', 'us-ssn in/locked', 'us-ssn in/moved', 'us-ssn in/x.log', 'us-ssn out'],
  );
  write({ known: `${edited[0]}\n<<<<<<< HEAD\n` });
  t.match(await run(['scan', '.', ...UPDATE]), { status: 2, stderr: 'line 2 is not' });
});

await t.test("the first release's report suppresses, and an update takes its hashes out", async (t) => {
  const hashes = {
    'us-ssn': '2378e4cec52b923bb0e635cd1bfc5616',
    'generic-password': '74129007b53a0f292f3b1faa4490bdd3',
    'github-personal-token': '6cf3fba3474fb15bbfef5c6527e0b1e0',
  };
  const hits = Object.entries(hashes).map(([ruleId, fingerprint]) => ({ ruleId, input: 'a.txt', fingerprint }));
  const { scan, folder } = workspace(t, {
    'a.txt': `${ALIKE}${KNOWN}password = "Summer2024!x"\nkey = ${GITHUB_TOKEN}\n`,
    known: JSON.stringify({ hits }),
  });
  const report = await scan(['.', ...UPDATE, '--ruleset', 'secrets,pii']);
  t.strictSame([placesOf(report), report.summary.suppressed], [['a.txt:1'], 3]);
  t.strictSame(
    entriesIn(folder).map(({ ruleId, fingerprint }) => fingerprint === hashes[ruleId]),
    [false, true, false, false],
  );
});

await t.test('an update knows standard input by its place among the paths', async (t) => {
  const { run, folder } = workspace(t, { a: '' });
  const inputsAfter = async (paths, input) => {
    await run(['scan', ...paths, ...UPDATE], { input });
    return entriesIn(folder).map((entry) => entry.input);
  };
  t.strictSame(await inputsAfter(['-'], KNOWN), ['input-0']);
  t.strictSame(await inputsAfter(['a', '-'], KNOWN), ['input-0', 'input-1']);
  t.strictSame(await inputsAfter(['a', '-'], 'nothing'), ['input-0']);
});
