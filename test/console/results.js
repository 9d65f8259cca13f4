// Outcomes, filters, downloads, and very many hits.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { eventually, TOKEN, TOKEN_RULE } from '../support/server.js';
import {
  button,
  chooseFiles,
  detail,
  download,
  drop,
  field,
  freshScanView,
  outcome,
  paste,
  pick,
  reveal,
  rows,
  scan,
  startProxy,
  useFiles,
  useSet,
} from './steps.js';

export async function resultTests(t, { server, root, page, open }) {
  await server.put(
    'mixed',
    { ...TOKEN_RULE, severity: 'high' },
    { id: '=formula', regex: '[=@]SUM\\S+', severity: 'low' },
  );
  const shown = () => page.locator('.shown').innerText();

  await t.test('clean and partial scans look different', async (t) => {
    await freshScanView(page);
    await useSet(page, 'mixed');
    const look = () =>
      page.locator('.outcome').evaluate((banner) => globalThis.getComputedStyle(banner).backgroundColor);
    await pick(page, 'Files');
    await button(page, 'Scan').click();
    await page.getByText('Drop or choose a file first.').waitFor();
    await useFiles(page, { 'a.txt': 'nothing' });
    t.match(await scan(page, 'clean'), /^Clean: no hits/);
    const cleanLook = await look();

    await useFiles(page, { 'cut.gz': gzipSync('nothing').subarray(0, -4) });
    t.match(await outcome(page, 'clean'), /have changed since this scan/);
    t.not(await look(), cleanLook, 'other content is not called clean');
    t.match(await scan(page, 'partial'), /^Partial scan: 0 hits.*damaged cut\.gz/s);
    t.not(await look(), cleanLook);
    t.equal((await download(page, 'CSV')).name, 'hits-partial.csv');

    await useFiles(page, { 'two.txt': `${TOKEN} ${TOKEN}` });
    await page.getByText('Options', { exact: true }).click();
    await page.getByLabel('Most hits for each rule').fill('1');
    t.match(await scan(page, 'partial'), /^Partial scan: 2 hits\s+A cap left out hits of T\./);
    t.match(await detail(page).innerText(), 'Reveal the matches', 'the hit that was left out is not shown unmasked');
    await page.getByLabel('Most hits for each rule').fill('');
  });

  await t.test('skips are counted beyond the thousand that a summary lists', async (t) => {
    const cut = gzipSync('nothing').subarray(0, -4);
    await useFiles(page, Object.fromEntries(Array.from({ length: 1005 }, (_, i) => [`${i}.gz`, cut])));
    t.match(await scan(page, 'partial'), /and 905 more$/, 'after the hundred that are shown');
    t.equal((await download(page, 'NDJSON')).text.match(/"type":"skip"/g).length, 1005);
  });

  await t.test('a file of the same name is added and told apart, and an edited one is replaced', async (t) => {
    await useFiles(page, { '.env': TOKEN });
    await chooseFiles(page, { '.env': 'nothing' });
    t.match(await scan(page), /^1 hit.*2 inputs/s);
    await chooseFiles(page, { '.env': 'tok_other123' });
    await scan(page);
    t.same(await rows(page).locator('.place').allTextContents(), ['.env (1):1:1', '.env (3):1:1']);
    await page.getByLabel('Filter by input').selectOption('.env (3)');
    await detail(page).getByText('in .env (3),').waitFor();
    await button(page, 'Remove .env (1)').click();
    t.match(await page.getByRole('list', { name: 'Chosen files' }).innerText(), /^\.env \(1\).*7 B.*\(2\).*12 B/s);
    await button(page, 'Remove all').click();
    for (const text of ['before', `after ${TOKEN}`]) {
      writeFileSync(join(root, 'edited'), text);
      await page.locator('input[type=file]').setInputFiles(join(root, 'edited'));
      await page.getByText(`1 file, ${text.length} B`).waitFor();
    }
    t.match(await scan(page), /^1 hit.*1 input/s);
  });

  await t.test('a scan of no file is not called clean', async (t) => {
    mkdirSync(join(root, 'empty'));
    await pick(page, 'Paths');
    await page.getByRole('textbox').fill('empty');
    t.match(await scan(page, 'empty'), /^Nothing was scanned/);
  });

  await t.test('filters and downloads', async (t) => {
    const files = { 'a.txt': `${TOKEN} =SUM("a",1)`, '+b.txt': `tok_zzzz9999\n${TOKEN}` };
    await useFiles(page, files);
    await scan(page);
    const { body: expected } = await server.scan(
      'mixed',
      Object.entries(files).map(([name, text]) => ({ name, text })),
    );
    const json = JSON.parse((await download(page, 'JSON')).text);
    t.strictSame([json.hits, json.summary.hitsByRule], [expected.hits, expected.summary.hitsByRule]);
    const events = (await download(page, 'NDJSON')).text
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    t.strictSame(
      events.slice(0, -1),
      expected.hits.map((hit, index) => ({ seq: index + 1, type: 'hit', ...hit })),
    );
    t.has(events.at(-1), { seq: 5, type: 'summary', status: 'complete' });
    t.equal(JSON.parse((await download(page, 'SARIF')).text).runs[0].results.length, 4);

    const counts = { HIGH: 3, 'b.txt:2': 1, 'a.txt:1': 2, 'a.txt:1:14': 1, 'a.txt:': 2, 'a.txt:14': 0 };
    for (const [text, count] of Object.entries(counts)) {
      await page.getByLabel('Filter by text').fill(text);
      t.equal(await shown(), `${count} of 4 hits`, text);
    }
    await button(page, 'Clear filters').click();
    await page.getByLabel('Filter by severity').selectOption('high');
    t.equal(await shown(), '3 of 4 hits');
    t.ok(await page.getByText('SARIF ignores the filters').isVisible());
    await page.getByLabel('Filter by input').selectOption('+b.txt');
    t.equal(await shown(), '2 of 4 hits');
    await page.getByLabel('Filter by text').fill('ZZZZ');
    t.equal(await shown(), '0 of 4 hits', 'masked text is not searched');
    await reveal(page);
    t.same(await rows(page).locator('.match').allInnerTexts(), ['tok_zzzz9999']);
    t.match((await download(page, 'CSV')).text, `"'+b.txt"`);

    await button(page, 'Clear filters').click();
    await page.getByLabel('Filter by rule').selectOption('=formula');
    const csv = await download(page, 'CSV');
    t.equal(csv.name, 'hits-filtered.csv');
    t.same(csv.text.split('\r\n'), [
      '\ufeffruleId,ruleset,severity,input,line,column,endLine,endColumn,start,end,fingerprint,preview,inputIndex,field,layers,secretId,text',
      `"'=formula","","low","a.txt",1,14,1,25,13,24,"${expected.hits[1].fingerprint}","'=S",0,"","","${expected.hits[1].secretId ?? ''}","'=SUM(""a"",1)"`,
      '',
    ]);
    await page.getByLabel('Reveal matches').uncheck();
  });

  await t.test('a dropped folder is scanned from the disk', async (t) => {
    const folder = join(root, 'dropped');
    mkdirSync(join(folder, 'deep'), { recursive: true });
    writeFileSync(join(folder, 'deep', 'a.txt'), TOKEN);
    await button(page, 'Remove all').click();
    await drop(page, folder);
    await page.getByText('1 file, 12 B').waitFor();
    await scan(page);
    t.same(await rows(page).locator('.place').allTextContents(), ['dropped/deep/a.txt:1:1']);
  });

  await t.test('a long paste with 100,000 hits is scanned by itself, and leaves the page small', async (t) => {
    await pick(page, 'Text');
    await paste(page, Array.from({ length: 100_000 }, (_, line) => `tok_${String(line).padStart(8, '0')}\n`).join(''));
    t.match(await scan(page), /^100,000 hits.*\b1 input /s, 'without the folder that was dropped before');
    const list = page.locator('.hits');
    await list.press('End');
    await detail(page).getByText('line 100,000,').waitFor();
    await list.evaluate((box) => (box.scrollTop = box.scrollHeight / 2));
    await rows(page).filter({ hasText: ':50003:1' }).click();
    await detail(page).getByText('line 50,003,').waitFor();
    t.ok((await page.locator('*').count()) < 500);
  });

  await t.test('the editor marks the hits around the current one', async (t) => {
    await button(page, 'Remove').click();
    await field(page, 'Text to scan').fill(`${`${TOKEN} `.repeat(1500)}tok_thelast1`);
    await scan(page);
    await page.locator('.hits').press('End');
    t.equal(await page.locator('.editor mark.current').textContent(), 'tok_thelast1');
    t.equal(await page.locator('.editor mark').count(), 1000);
  });

  await t.test('behind a proxy with a path prefix', async (t) => {
    const proxy = await startProxy(t, server.url);
    const { page } = await open(t, proxy.url);
    proxy.holdsSummaries = true;
    const isWithheld = async () => (await detail(page).innerText()).includes('Reveal the matches');

    await t.test('hits show before the end, and a stream without a summary is a failure', async (t) => {
      await scan(page, 'running');
      await page.getByText('7 hits so far').waitFor();
      t.ok(await isWithheld(), 'more hits may come in its lines');
      t.equal(await page.locator('.editor mark').count(), 7);
      proxy.endStreams();
      t.match(await outcome(page, 'failed'), /ended before its summary.*7 hits, and there may be more/);
      t.ok(await isWithheld(), 'or may have been lost');
      const { name, text } = await download(page, 'JSON');
      t.same([name, Object.keys(JSON.parse(text))], ['hits-failed.json', ['hits']]);
    });

    await t.test('after Stop, the lines around a hit wait for the reveal', async (t) => {
      await scan(page, 'running');
      await page.getByText('7 hits so far').waitFor();
      await button(page, 'Stop').click();
      await outcome(page, 'cancelled');
      t.ok(await isWithheld());
      proxy.endStreams();
    });

    await t.test('Stop closes the connection, and the scan is not called clean', async (t) => {
      await field(page, 'Text to scan').fill('nothing');
      await scan(page, 'running');
      await eventually(() => proxy.held.length > 0);
      await button(page, 'Stop').click();
      t.match(await outcome(page, 'cancelled'), /was stopped\s+The content is not known to be clean/);
      t.equal(await page.locator(':focus').innerText(), 'Scan');
      await eventually(() => proxy.held[0].destroyed);
    });
  });
}
