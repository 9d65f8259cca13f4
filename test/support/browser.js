// Drives the console in headless Chromium: the one named by CHROMIUM, or else the one on the PATH.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { startServer } from './server.js';

const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
const WAIT_MS = 60_000;
const onPath = NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)));
const executablePath = process.env.CHROMIUM || onPath.find((path) => existsSync(path));

export const needsBrowser = { skip: executablePath ? false : 'Chromium is not on the PATH, and CHROMIUM is not set' };

export function launchBrowser() {
  if (!executablePath) throw new Error(needsBrowser.skip);
  const args = ['--disable-gpu', '--disable-software-rasterizer', '--disable-quic'];
  return chromium.launch({ executablePath, args });
}

/**
 * Opens `url` in a profile of its own. `faults` gathers what must never happen: an error in the page, a breach of its
 * content security policy, a dialog, or a request outside `url`'s folder.
 */
export async function openPage(browser, url, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 900 },
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(WAIT_MS);
  const page = await context.newPage();
  const [faults, requests] = [[], []];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('console', (message) => {
    // The browser logs each refused call as an error too.
    const isRefusal =
      message.text().startsWith('Failed to load resource') && !message.location().url.includes('/console/');
    if (message.type() === 'error' && !isRefusal) faults.push(message.text());
  });
  page.on('request', (request) => {
    requests.push(request.url());
    if (!request.url().startsWith(new URL('.', url).href)) faults.push(`request to ${request.url()}`);
  });
  await page.addInitScript(() =>
    globalThis.addEventListener('securitypolicyviolation', ({ violatedDirective }) =>
      console.error(`breach of ${violatedDirective}`),
    ),
  );
  await page.goto(url);
  return { page, faults, requests };
}

/** For scripts: runs `use` with the console of a new service, and then stops both. */
export async function withConsole(use) {
  const browser = await launchBrowser();
  const endings = [];
  try {
    const server = await startServer({ teardown: (end) => endings.unshift(end) });
    await use((await openPage(browser, server.url)).page, server);
  } finally {
    await browser.close();
    for (const end of endings) await end();
  }
}
