// The console in a real browser, against the real service. All parts share the two, which cost more than any test.
import t from 'tap';
import { launchBrowser, needsBrowser, openPage } from '../support/browser.js';
import { startServer, temporaryFolder } from '../support/server.js';
import { deviceTests } from './device.js';
import { formTests } from './forms.js';
import { highlightTests } from './highlight.js';
import { redactTests } from './redact.js';
import { resultTests } from './results.js';
import { scanningTests } from './scanning.js';
import { shellTests } from './shell.js';
import { storedTests } from './stored.js';

const root = temporaryFolder(t);
const server = await startServer(t, { roots: [root], workers: 1, limits: { maxRunningJobs: 1 } });

await t.test('the page and its files are served under a strict policy', async (t) => {
  const page = await server.call('GET', '/');
  t.match(page, { status: 200, headers: { 'content-type': /^text\/html/ } });
  const policy = page.headers['content-security-policy'];
  for (const directive of ['default-src', 'frame-ancestors', 'base-uri', 'form-action'])
    t.match(policy, `${directive} 'none'`);
  t.notMatch(policy, /unsafe|\*|:/);
  const files = [...page.text.matchAll(/(?:src|href)="(console\/[^"]+)"/g)].map(([, path]) => path);
  t.equal(files.length, 3);
  for (const path of files) {
    const headers = {
      'x-content-type-options': 'nosniff',
      'content-security-policy': policy,
      'cache-control': 'no-cache',
    };
    t.has(await server.call('GET', `/${path}`), { status: 200, headers }, path);
  }
  const { text: licences } = await server.call('GET', '/console/licenses.txt');
  for (const name of ['preact', '@preact/signals', 'uplot', 'openapi-fetch'])
    t.match(licences, new RegExp(`^${name} \\d`, 'm'));
  t.has(await server.call('GET', '/console/missing.js'), { status: 404, body: { code: 'not_found' } });
});

await t.test('in a browser', needsBrowser, async (t) => {
  const browser = await launchBrowser();
  t.teardown(() => browser.close());
  /** A page that lasts as long as the test `t`, and fails it on any fault. */
  async function open(t, url, options) {
    const opened = await openPage(browser, url, options);
    t.after(() => opened.page.context().close());
    t.afterEach((part) => t.same(opened.faults.splice(0), [], `no fault in the page: ${part.name}`));
    return opened;
  }
  const { page } = await open(t, server.url);
  for (const tests of [
    shellTests,
    highlightTests,
    resultTests,
    scanningTests,
    redactTests,
    storedTests,
    formTests,
    deviceTests,
  ])
    await tests(t, { server, root, page, open });
});
