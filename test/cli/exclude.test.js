import { join } from 'node:path';
import t from 'tap';
import { matcherOf } from '../../dist/src/cli/scan/exclude-patterns.js';
import { placesOf, RULES_JSON, workspace } from '../support/cli.js';
import { TOKEN } from '../support/server.js';

const NAMES = [
  'a.log',
  'B.LOG',
  'keep.log',
  'd/a.log',
  'd/keep.log',
  'd/e/f.txt',
  'x/d/g',
  'x/e',
  '!n',
  '#n',
  'a\\b',
  '[d]/a',
];

function excludedBy(globs, names = NAMES, paths = ['.']) {
  const isExcluded = matcherOf(globs, { base: process.cwd() }, paths);
  return names.filter((name) => isExcluded(name, false));
}

await t.test('globs leave out what they would in .gitignore', async (t) => {
  const { write, git } = workspace(t, Object.fromEntries(NAMES.map((name) => [name, ''])));
  git('init');
  const cases = [
    ['*.log'],
    ['*.log', '!keep.log'],
    ['!keep.log', '*.log'],
    ['d', '!d/keep.log'],
    ['d/*', '!d/keep.log'],
    ['d/**', '!*.log'],
    ['*', '!*/', '!*.txt'],
    ['/d'],
    ['e/'],
    ['**/d/*'],
    ['d/**/*.txt'],
    ['?.[a-m]og'],
    ['\\!n', '\\#n', 'a\\\\b', '\\[d]'],
    ['/', '!'],
  ];
  for (const globs of cases) {
    write({ '.git/info/exclude': globs.join('\n') });
    const ignored = git('ls-files', '-z', '--others', '--ignored', '--exclude-standard').split('\0').filter(Boolean);
    t.strictSame(excludedBy(globs).sort(), ignored.sort(), globs.join(' '));
  }
});

await t.test('braces, and globs that start at the working directory', async (t) => {
  t.strictSame(excludedBy(['{*.{log,txt},!keep.*}']), ['a.log', 'd/a.log', 'd/e/f.txt']);
  t.strictSame(excludedBy(['*.log', '!./keep.log', '!./d/a.*']), ['a.log', 'd/keep.log']);
  t.strictSame(excludedBy(['.', './', '']), []);
  const outside = ['../out/a', '../out/b', '../out/out/a', '../c'];
  t.strictSame(excludedBy(['out', '/a', 'b', '!../out/b', 'c'], outside, ['../out', '../c']), [
    '../out/a',
    '../out/out/a',
    '../c',
  ]);
});

await t.test('no glob takes long', async (t) => {
  const names = ['a'.repeat(250), `${'a/'.repeat(60)}a`];
  t.strictSame(excludedBy([`${'*a'.repeat(40)}*b`, `${'*?'.repeat(40)}b`, `a/${'**/a/'.repeat(3)}b`], names), []);
  t.throws(() => excludedBy([`${'**/a/'.repeat(30)}b`]), /more than 3 times/);
  t.throws(() => excludedBy(['{a,b}'.repeat(60)]), /more than 1000 patterns/);
});

await t.test('the flag can be repeated, and the variable takes commas', async (t) => {
  const files = ['a.log', 'keep.log', 'b.js', 'c.txt'].map((name) => [join('[d] x', name), TOKEN]);
  const { scan } = workspace(t, { 'rules.json': RULES_JSON, ...Object.fromEntries(files) });
  const [args, cwd] = [['.', '--rules', '../rules.json'], '[d] x'];
  const reports = await Promise.all([
    scan([...args, '--exclude', '*.{log,js}', '--exclude', '!keep.log'], { cwd }),
    scan(args, { cwd, env: { HITSTREAM_EXCLUDE: '*.{log,js},!./keep.log' } }),
  ]);
  for (const report of reports) t.strictSame(placesOf(report), ['c.txt:1', 'keep.log:1']);
});

await t.test('files and folders', async (t) => {
  const cases = {
    '*.js': [
      ['a.js', 'd/e/.js', 'a.js/b'],
      ['a.jsx', 'js'],
    ],
    'dist/': [
      ['dist/', 'a/dist/b'],
      ['dist', 'dist2/'],
    ],
    '/a': [['a', 'a/b'], ['b/a']],
    './a/*.c': [['a/b.c'], ['a/b/d.c', 'x/a/b.c', 'a/']],
    'a/**/b': [
      ['a/b', 'a/x/y/b'],
      ['a/xb', 'a/'],
    ],
    'a/**': [
      ['a/b/c', 'a/b/'],
      ['a', 'a/', 'b/a/c'],
    ],
    '{x,y{1,2}}?': [
      ['xé', 'y2中'],
      ['x', 'y3a'],
    ],
    '[!a-c]\\*\\[': [['d*['], ['b*[', 'dx[']],
    '*a*a*a*a*a*a*a*a*b': [[], ['a'.repeat(250)]],
  };
  for (const [glob, [matching, others]] of Object.entries(cases)) {
    const isMatched = (name) =>
      matcherOf([glob], { base: process.cwd() }, ['.'])(name.replace(/\/$/, ''), name.endsWith('/'));
    t.same([...matching, ...others].filter(isMatched), matching, glob);
  }
});
