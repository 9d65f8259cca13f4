// What the manual says about flags and about itself.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { posix } from 'node:path';
import t from 'tap';
import { pageWithSettings } from '../../scripts/settings-table.js';
import { MAIN } from '../support/cli.js';
import { readPage } from '../support/examples.js';

const fileOf = (path) => new URL(`../../${path}`, import.meta.url);
const pages = [
  'README.md',
  ...readdirSync(fileOf('docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const matchesIn = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, found]) => found))];
const flagsOf = (command) =>
  matchesIn(execFileSync(process.execPath, [MAIN, command, '--help'], { encoding: 'utf8' }), /^ {2}(--[a-z0-9-]+)/gm);
const proseOf = (page) => readPage(page).replace(/^```.*?^```$/gms, '');
const [serveFlags, scanFlags] = ['serve', 'scan'].map(flagsOf);

await t.test('the settings are those of `hitstream serve`', async (t) => {
  const page = readPage('docs/operations.md');
  t.equal(page, await pageWithSettings(), 'if this fails, run `npm run settings`');
  t.same(matchesIn(page.slice(page.indexOf('## Settings')), /^\| `(--[a-z0-9-]+)/gm), serveFlags);
});

await t.test('every flag of `hitstream scan` is explained', async (t) => {
  const explained = [...matchesIn(proseOf('docs/cli.md'), /`(--[a-z0-9-]+)/g), ...serveFlags];
  t.ok(scanFlags.length > 20);
  t.same(
    scanFlags.filter((flag) => !explained.includes(flag)),
    [],
  );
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
    pages.flatMap((page) => linksIn(page).flatMap((link) => (isBroken(page, link) ? `${page}: ${link}` : []))),
    [],
  );
  t.same(
    pages.slice(1).filter((page) => !linksIn('README.md').includes(page)),
    [],
  );
});
