// What a user does in the console, in the words that the page uses.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { createInterface } from 'node:readline';

export const HTML = '<img src=x onerror=alert(1)>';

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const field = (page, name) => page.getByRole('textbox', { name, exact: true });
export const pick = (page, name) => page.getByRole('radio', { name, exact: true }).check();
export const visit = (page, view) => page.getByRole('navigation').getByRole('link', { name: view }).click();
export const heading = (page, name) => page.getByRole('heading', { name, level: 1 }).waitFor();
export const rows = (page) => page.locator('.hit');
export const detail = (page) => page.getByRole('region', { name: 'Current hit' });
export const alertText = (page, text) => page.getByRole('alert').filter({ hasText: text }).innerText();

/** Waits for that state, and gives the banner's text. */
export const outcome = (page, state) => page.locator(`.outcome[data-state=${state}]`).innerText();

const isScan = (request) => request.url().includes('/v1/scan') && request.headers().accept === 'application/x-ndjson';

/** Does `act`, and waits for the end of the scan that it starts, so that the last one's outcome is never taken for it. */
export async function scanned(page, act, state = 'complete') {
  await Promise.all([page.waitForRequest(isScan), act()]);
  return outcome(page, state);
}

export const scan = (page, state, verb = 'Scan') => scanned(page, () => button(page, verb).click(), state);

/** Waits until that has worked or failed. */
export async function reveal(page) {
  await Promise.all([page.waitForRequest(isScan), page.getByLabel('Reveal matches').click()]);
  await page.locator('.reveal[aria-busy=false]').waitFor();
}

/** Puts `text` in place of what the editor has selected. */
export const paste = (page, text) =>
  field(page, 'Text to scan').evaluate((area, text) => {
    const clipboardData = new globalThis.DataTransfer();
    clipboardData.setData('text/plain', text);
    area.dispatchEvent(new globalThis.ClipboardEvent('paste', { clipboardData, cancelable: true }));
  }, text);

export const goTo = (page, hash) => page.evaluate((hash) => (globalThis.location.hash = hash), hash);
export const card = (page, name) => page.getByRole('region', { name });
export const stat = (page, name) =>
  page
    .locator('.stats div')
    .filter({ has: page.getByText(name, { exact: true }) })
    .locator('dd');

export async function saveSet(page, name, format, text) {
  await visit(page, 'Rule sets');
  await field(page, 'Name').fill(name);
  await page.getByLabel('Format').selectOption(format);
  await field(page, 'Rules').fill(text);
  await button(page, 'Save rule set').click();
}

/** Keeps the page's next request to `pattern` from the service. Gives it, to `continue` or `abort`. */
export async function heldRequest(page, pattern, act) {
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route(pattern, hold, { times: 1 });
  await act();
  return held;
}

/** The Scan view as it first opens. */
export async function freshScanView(page) {
  await visit(page, 'Scan');
  await page.reload();
  await page.getByRole('checkbox', { name: 'secrets' }).waitFor();
}

export async function useSet(page, name) {
  await goTo(page, `#/rulesets/${name}`);
  await button(page, 'Scan with it').click();
  await heading(page, 'Scan');
}

/** `files` maps names to content. */
export async function chooseFiles(page, files) {
  const listed = Object.entries(files).map(([name, content]) => ({
    name,
    mimeType: 'text/plain',
    buffer: Buffer.from(content),
  }));
  await page.locator('input[type=file]').setInputFiles(listed);
}

/** Drops files or folders from the disk on the page. */
export async function drop(page, ...files) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await session.send('Input.dispatchDragEvent', { type, x: 900, y: 90, data });
}

export async function useFiles(page, files) {
  await pick(page, 'Files');
  if (await button(page, 'Remove all').count()) await button(page, 'Remove all').click();
  await chooseFiles(page, files);
}

export async function download(page, format) {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, format).click()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), 'utf8') };
}

export async function remove(page, what) {
  await button(page, 'Delete').click();
  await button(page, `Delete this ${what}`).click();
}

/**
 * Serves `target` under a path prefix. `switchTo` cuts all connections, as a restart does, and names the next one. While `proxy.holdsSummaries` is set, a scan's stream stays open without its
 * summary, until `endStreams`.
 */
export async function startProxy(t, target) {
  const held = [];
  const proxy = { holdsSummaries: false, held, endStreams: () => held.splice(0).forEach((response) => response.end()) };
  const server = http.createServer((request, response) => {
    if (!target) return response.destroy();
    const { method, headers, url } = request;
    const upstream = http.request(
      target + url.slice('/tools/hits'.length),
      { method, headers, agent: false },
      async (answer) => {
        answer.on('error', () => response.destroy());
        response.writeHead(answer.statusCode, answer.headers).flushHeaders();
        if (!proxy.holdsSummaries || headers.accept !== 'application/x-ndjson') return answer.pipe(response);
        held.push(response);
        for await (const line of createInterface(answer))
          if (JSON.parse(line).type !== 'summary') response.write(`${line}\n`);
      },
    );
    request.pipe(upstream.on('error', () => response.destroy()));
    response.on('close', () => upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const switchTo = (next) => {
    target = next;
    server.closeAllConnections();
  };
  return Object.assign(proxy, { switchTo, url: `http://127.0.0.1:${server.address().port}/tools/hits/` });
}
