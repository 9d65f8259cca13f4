// What must hold of the package once it is in a folder's node_modules. Each check throws if it does not.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

const TEXT = 'Write to ada@example.org today.\n';
const EXPECTED = [[9, 24]];

/** A program of the package's user. It prints what the client found. */
const CONSUMER = `
import { Client, createNodeFetch } from 'hitstream/client';
import { createRequire } from 'node:module';
const require = createRequire(import.meta.url);
const events = [];
for await (const event of new Client({ baseUrl: process.argv[2] }).scanUploadEvents('pii', process.argv[3])) events.push(event);
const internal = await import('hitstream/dist/src/base/errors.js').catch(({ code }) => code);
const files = [require('hitstream/package.json').name, require('hitstream/openapi/openapi.json').openapi];
console.log(JSON.stringify({ events, files, internal, transport: typeof createNodeFetch }));
`;

export function runIn(folder, command, args, env = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(HITSTREAM_|NODE_PATH$)/.test(name));
  const options = { cwd: folder, env: { ...Object.fromEntries(inherited), ...env } };
  return promisify(execFile)(command, args, { ...options, maxBuffer: 2 ** 26 });
}

const commandIn = (folder) => join(folder, 'node_modules/.bin/hitstream');
const spansOf = (hits) => hits.map(({ start, end }) => [start, end]);

export async function checkCommand(folder, backend, env) {
  writeFileSync(join(folder, 'note.txt'), TEXT);
  const args = ['scan', 'note.txt', '--ruleset', 'pii', '--format', 'json', '--backend', backend, '--no-cache'];
  const { code, stdout, stderr } = await runIn(folder, commandIn(folder), args, env).catch((error) => error);
  assert.equal(code, 1, stderr);
  const { hits, summary } = JSON.parse(stdout);
  assert.deepEqual([spansOf(hits), summary.telemetry.backend], [EXPECTED, backend]);
}

export async function checkService(folder, backend, env) {
  const args = ['serve', '--port', '0', '--backend', backend, '--workers', '1', '--no-data-dir'];
  const running = runIn(folder, commandIn(folder), args, env);
  try {
    const url = await new Promise((resolve, reject) => {
      createInterface(running.child.stdout).on('line', (line) => {
        const address = /listening at (http:[^"]+)/.exec(line)?.[1];
        if (address) resolve(address);
      });
      running.then(() => reject(new Error('The service stopped')), reject);
    });
    await checkClient(folder, url, backend);
    const { paths } = await (await fetch(new URL('/openapi.json', url))).json();
    const pages = Object.keys(paths).filter((path) => paths[path].get?.responses[200]?.content?.['text/html']);
    for (const page of ['/docs', ...pages]) await checkPage(new URL(page, url));
  } finally {
    running.child.kill('SIGTERM');
    await running.catch(() => undefined);
  }
}

async function checkClient(folder, url, backend) {
  writeFileSync(join(folder, 'consumer.mjs'), CONSUMER);
  const { stdout } = await runIn(folder, process.execPath, ['consumer.mjs', url, TEXT]);
  const { events, files, internal, transport } = JSON.parse(stdout);
  assert.deepEqual(spansOf(events.filter(({ type }) => type === 'hit')), EXPECTED);
  assert.deepEqual([events.at(-1).status, events.at(-1).telemetry.backend], ['complete', backend]);
  assert.deepEqual([...files, transport], ['hitstream', '3.1.0', 'function']);
  assert.equal(internal, 'ERR_PACKAGE_PATH_NOT_EXPORTED');
}

/** The page, and every script, style and icon that it names. */
async function checkPage(url) {
  const page = await fetch(url);
  assert.equal(page.status, 200, url.href);
  const links = [...(await page.text()).matchAll(/<(?:script|link)\b[^>]*\b(?:src|href)="([^"]+)"/g)];
  assert.ok(links.length > 0, `${url.href} loads nothing`);
  for (const [, link] of links) {
    const response = await fetch(new URL(link, page.url));
    assert.ok(response.ok && (await response.arrayBuffer()).byteLength > 0, response.url);
  }
}
