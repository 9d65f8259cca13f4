// What the manual says about flags and about itself.
import { existsSync, readdirSync } from 'node:fs';
import { posix } from 'node:path';
import t from 'tap';
import { referencePages } from '../../scripts/write-reference.js';
import { readPage } from '../support/examples.js';

const fileOf = (path) => new URL(`../../${path}`, import.meta.url);
/** Of git, and of the benchmark. */
const OTHERS_FLAGS = ['--all', '--remotes', '--branches', '--tags', '--rows', '--sets', '--size', '--runs'];
const pages = [
  'README.md',
  ...readdirSync(fileOf('docs'), { recursive: true }).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const matchesIn = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, found]) => found))];
const proseOf = (page) => readPage(page).replace(/^```.*?^```$/gms, '');
const generated = referencePages();

await t.test('the reference is up to date', async (t) => {
  for (const [page, text] of Object.entries(generated))
    t.ok(readPage(page) === text, `if this fails, run \`npm run reference\` for ${page}`);
});

await t.test('every flag that the manual names exists', async (t) => {
  const known = matchesIn(generated['docs/reference/flags.md'], /^\| `(--[a-z0-9-]+)/gm);
  const named = matchesIn(pages.map(proseOf).join('\n'), /`(--[a-z0-9-]+)`/g);
  t.ok(named.length > 50);
  t.same(
    named.filter((flag) => !known.includes(flag) && !OTHERS_FLAGS.includes(flag)),
    [],
  );
});

await t.test('the manual stays short', async (t) => {
  const written = pages.filter((page) => !(page in generated)).map(readPage);
  const words = written.join('\n').match(/\S*\w\S*/g).length;
  t.ok(words < 15_000, `${words} words`);
});

await t.test('every link leads somewhere, and the README leads to every page', async (t) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const linksIn = (page) => matchesIn(proseOf(page), /\]\((?!https?:)([^)]+)\)/g);
  const isBroken = (page, link) => {
    const [path, anchor] = link.split('#');
    const target = path ? posix.join(posix.dirname(page), path) : page;
    if (!existsSync(fileOf(target))) return true;
    return (
      anchor !== undefined &&
      !matchesIn(proseOf(target), /^#+ (.*)/gm)
        .map(anchorOf)
        .includes(anchor)
    );
  };
  t.same(
    [...pages, 'CHANGELOG.md'].flatMap((page) =>
      linksIn(page).flatMap((link) => (isBroken(page, link) ? `${page}: ${link}` : [])),
    ),
    [],
  );
  t.same(
    pages.slice(1).filter((page) => !linksIn('README.md').includes(page)),
    [],
  );
});
