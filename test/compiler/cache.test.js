import {
  appendFileSync,
  chmodSync,
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { DEFAULT_LIMITS } from '../../dist/src/base/limits.js';
import { compileCached } from '../../dist/src/compiler/cache.js';
import { temporaryFolder } from '../support/server.js';

const rules = [
  { id: 'a', regex: 'a.*b', required: [{ id: 'b' }] },
  { id: 'b', literal: 'word' },
  { id: 'c', regex: '(' },
];
const request = { source: { json: JSON.stringify(rules) }, skipInvalid: true, limits: DEFAULT_LIMITS };
const fresh = compileCached(request, undefined);

function filledCache(t) {
  const folder = join(temporaryFolder(t), 'cache');
  compileCached(request, folder);
  return { folder, entry: join(folder, readdirSync(folder)[0]) };
}

await t.test('an entry is private, and gives the same set in shared memory', async (t) => {
  const { folder, entry } = filledCache(t);
  const { ino, mode } = statSync(entry);
  t.same([statSync(folder).mode & 0o777, mode & 0o777], [0o700, 0o600]);
  const cached = compileCached(request, folder);
  t.equal(statSync(entry).ino, ino, 'it was not written again');
  t.strictSame(cached, fresh);
  const { tables, traits, ids, notes } = cached.set;
  for (const array of [tables, traits, ids.bytes, notes.bounds]) t.type(array.buffer, SharedArrayBuffer);
});

await t.test('other settings and other builds do not get it', async (t) => {
  const { folder } = filledCache(t);
  t.throws(() => compileCached({ ...request, skipInvalid: false }, folder), { code: 'invalid_rules' });
  t.throws(() => compileCached({ ...request, limits: { ...DEFAULT_LIMITS, maxRegexes: 1 } }, folder), /--max-regexes/);

  const build = join(temporaryFolder(t), 'src');
  cpSync(new URL('../../dist/src', import.meta.url), build, { recursive: true });
  writeFileSync(join(build, 'package.json'), '{"type": "module"}');
  const load = (root, name = 'cache') => import(pathToFileURL(join(root, `compiler/${name}.js`)));
  (await load(build)).compileCached(request, folder);
  t.equal(readdirSync(folder).length, 1);
  (await load(build)).ship({ mine: request });
  const { shippedSet } = await load(build, 'shipped');
  t.strictSame([shippedSet('mine'), shippedSet('other')], [fresh.set, undefined]);
  t.strictSame((await load(build)).compileCached(request, join(folder, 'unused')), fresh);
  t.equal(readdirSync(folder).length, 1, 'what the build ships is used first');
  const changed = `${build}-changed`;
  renameSync(build, changed);
  appendFileSync(join(changed, 'regex/dfa.js'), '\n');
  t.equal((await load(changed, 'shipped')).shippedSet('mine'), undefined);
  (await load(changed)).compileCached(request, folder);
  t.equal(readdirSync(folder).length, 2);
});

await t.test('damage only costs a compile', async (t) => {
  const { folder, entry } = filledCache(t);
  const whole = readFileSync(entry);
  const flipped = whole.map((byte, at) => byte ^ Number(at === whole.length >> 1));
  for (const bytes of [flipped, whole.subarray(0, 1000), '']) {
    writeFileSync(entry, bytes);
    t.strictSame(compileCached(request, folder), fresh);
    t.equal(statSync(entry).size, whole.length);
  }
  chmodSync(entry, 0o666);
  compileCached(request, folder);
  t.equal(statSync(entry).mode & 0o777, 0o600, 'an entry that others could write is not trusted');
  t.strictSame(compileCached(request, join(entry, 'not a folder')), fresh);
});

await t.test('the entries used longest ago go first, and other files stay', async (t) => {
  const { folder, entry } = filledCache(t);
  const nameOf = (i) => `${String(i).padStart(64, '0')}.set`;
  for (const [i, name] of ['notes', ...Array.from({ length: 300 }, (_, i) => nameOf(i))].entries()) {
    writeFileSync(join(folder, name), '');
    utimesSync(join(folder, name), i + 1, i + 1);
  }
  utimesSync(entry, 0, 0);
  compileCached(request, folder);
  compileCached({ ...request, source: { json: JSON.stringify(rules.slice(1)) } }, folder);
  const left = readdirSync(folder).map((name) => join(folder, name));
  t.equal(left.length, 257);
  const paths = [entry, ...['notes', nameOf(299), nameOf(0)].map((name) => join(folder, name))];
  t.same(
    paths.map((path) => left.includes(path)),
    [true, true, true, false],
  );
});
