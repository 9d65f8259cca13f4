// The views of what the service stores: rule sets, datasets and jobs.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { holdJobs, jobOf, submit } from '../support/jobs.js';
import { eventually, TOKEN } from '../support/server.js';
import {
  alertText,
  button,
  card,
  chooseFiles,
  download,
  drop,
  field,
  freshScanView,
  goTo,
  heading,
  HTML,
  outcome,
  pick,
  remove,
  rows,
  saveSet,
  scan,
  stat,
  useFiles,
  visit,
} from './steps.js';

export async function storedTests(t, { server, root, page }) {
  const rulesOf = async (name) => (await server.call('GET', `/v1/rulesets/${name}`)).body.rules;
  async function markedErrors(text) {
    await alertText(page, text);
    return page.locator('pre:has(mark.error)').evaluateAll((patterns) =>
      patterns.map(({ childNodes }) =>
        [...childNodes]
          .map((node) => node.textContent)
          .join('→')
          .trim(),
      ),
    );
  }

  await t.test('each bad rule is shown with its error marked, and can be left out', async (t) => {
    await freshScanView(page);
    const rules = [
      { id: HTML, regex: 'é{3,2}' },
      { id: 'b', regex: 'b', path: 'ü{3,2}' },
    ];
    await saveSet(page, 'bad', 'json', JSON.stringify({ rules }));
    t.same((await markedErrors(HTML)).sort(), ['é→{→3,2}', 'ü→{→3,2}']);
    await saveSet(page, 'bad', 'gitleaks', "[[rules]]\nid = 'leak'\nregex = '''🙂{3,2}'''");
    t.same(await markedErrors('leak, at byte 4'), ['🙂→{→3,2}']);
    await saveSet(page, 'bad', 'regexes', '# note\ngood\n日本{3,2}');
    t.same(await markedErrors('line-3, at byte 6'), ['日本→{→3,2}']);
    t.equal(await rulesOf('bad'), undefined, 'nothing is stored');

    await page.getByLabel('Keep the valid rules').check();
    await button(page, 'Save rule set').click();
    await page.getByText('Invalid rules were left out').waitFor();
    t.match(await page.getByRole('list', { name: 'Invalid rules' }).innerText(), /^line-3/);
    await remove(page, 'rule set');
    await page.getByRole('table', { name: 'Rule sets' }).waitFor();
    t.same([await rulesOf('bad'), await page.getByRole('link', { name: 'bad' }).count()], [undefined, 0]);
  });

  await t.test('rule sets are uploaded in each format, and inspected', async (t) => {
    await page.getByLabel('Format').selectOption('literals');
    await page.getByLabel('Whole word').check();
    await saveSet(
      page,
      'words',
      'literals',
      Array.from({ length: 201 }, (_, index) => `word${1000 + index}`).join('\n'),
    );
    await button(page, 'Next').click();
    await page.getByText('word1200').first().click();
    t.match(await page.locator('.rules').innerText(), /literal\s+word1200\s+wholeWord\s+true/);
    await page.getByLabel('Filter the rules').fill('WORD1007');
    await page.locator('.rules').getByText('word1007').first().waitFor();
    t.equal(await page.locator('.rules details').count(), 1, 'the filter searches every page');

    await visit(page, 'Rule sets');
    t.equal(await page.getByLabel('Format').inputValue(), '', 'the next set starts anew');
    await page.getByLabel('Format').selectOption('indicators');
    t.notOk(await page.getByLabel('Whole word').isChecked());
    await saveSet(page, 'hosts', 'indicators', 'evil[.]example');
    await heading(page, 'hosts');
    t.match(await rulesOf('hosts'), [{ literal: 'evil.example', indicator: true }]);

    const files = {
      'leaks.toml': `[[rules]]\nid = '${HTML}'\nregex = 'a+'`,
      'titus.yml': `rules:\n  - id: '${HTML}'\n    pattern: (a+)`,
      'own.json': JSON.stringify({ rules: [{ id: HTML, regex: 'a+' }] }),
    };
    for (const [name, content] of Object.entries(files)) {
      await visit(page, 'Rule sets');
      await heading(page, 'Rule sets');
      await chooseFiles(page, { [name]: content });
      await button(page, 'Save rule set').click();
      await heading(page, name.split('.')[0]);
      t.equal(await page.locator('.rules summary b').innerText(), HTML, `${name} names the set and its format`);
    }
  });

  await t.test('a folder of YAML rules is one set, and no dropped file is passed over', async (t) => {
    const folder = join(root, 'vendor');
    mkdirSync(folder);
    for (const id of ['a', 'b'])
      writeFileSync(join(folder, `${id}.yml`), `rules:\n  - id: ${id}\n    pattern: (${id}+)`);
    writeFileSync(join(folder, 'README.md'), 'Rules');
    writeFileSync(join(root, 'more.toml'), '');
    await visit(page, 'Rule sets');
    await page.getByRole('table').waitFor();
    await drop(page, folder, join(root, 'more.toml'));
    await alertText(page, 'one file, or from several YAML files');
    await drop(page, folder);
    await page.getByText('vendor.yml').waitFor();
    await button(page, 'Save rule set').click();
    await page.getByText('2 rules · YAML').waitFor();
    t.match(await rulesOf('vendor'), [{ id: 'a' }, { id: 'b' }]);
  });

  await t.test('a set extends another', async (t) => {
    await goTo(page, '#/rulesets/words');
    await button(page, 'Extend it').click();
    const begun = JSON.parse(await field(page, 'Rules').inputValue());
    await saveSet(page, 'fewer', 'json', JSON.stringify({ ...begun, omit: { ids: ['word1000'] } }));
    t.match(await card(page, 'Extends').innerText(), /Has the rules of\s+words\s+Without the rules\s+word1000/);
    t.match(await page.locator('.page-head').innerText(), '200 rules');
    await card(page, 'Extends').getByRole('link').click();
    await heading(page, 'words');
    await remove(page, 'rule set');
    t.match(await alertText(page, 'extends'), /^The set "fewer" extends "words"/);
  });

  const folder = join(root, 'logs');
  mkdirSync(folder);
  writeFileSync(join(folder, 'a.log'), `order 1234 ${TOKEN}\n`);
  writeFileSync(join(folder, 'b.log'), 'order 5678\n');
  writeFileSync(join(folder, 'c.log'), 'nothing\n');

  await t.test('datasets are made from files or paths, searched and deleted', async (t) => {
    await visit(page, 'Datasets');
    await page.getByText('No datasets yet').waitFor();
    await field(page, 'Name').fill('uploaded');
    await chooseFiles(page, { 'a.txt': 'abc', 'b.txt': 'de' });
    await button(page, 'Create dataset').click();
    t.same(
      [
        await stat(page, 'Inputs').innerText(),
        await stat(page, 'Size, unpacked').innerText(),
        await stat(page, 'Resident share').innerText(),
      ],
      ['2', '5 B', '0%'],
    );
    const held = page.getByRole('table', { name: 'Inputs' }).locator('tbody tr');
    await held.first().waitFor();
    t.match(await held.allInnerTexts(), [/^a\.txt\s+upload\s+3 B/, /^b\.txt\s+upload\s+2 B/]);
    await page.getByLabel('Filter by start of name').fill('b');
    await button(page, 'Delete these').click();
    await button(page, 'Delete 1 input').click();
    await stat(page, 'Size, unpacked').getByText('3 B').waitFor();
    await held.getByText('a.txt').waitFor();
    t.equal(await held.count(), 1);
    await remove(page, 'dataset');
    await page.getByText('No datasets yet').waitFor();

    await field(page, 'Name').fill('logs');
    await pick(page, 'Paths');
    await field(page, 'Paths on the server').fill(join(root, '..', 'elsewhere'));
    await button(page, 'Create dataset').click();
    t.match(await alertText(page, 'root'), /outside the folders that the server may read/);
    await field(page, 'Paths on the server').fill('logs\n');
    await button(page, 'Create dataset').click();
    await field(page, 'Pattern').fill('order \\d+');
    await scan(page, 'complete', 'Search');
    t.same(await rows(page).locator('.place').allTextContents(), ['logs/a.log:1:1', 'logs/b.log:1:1']);
    t.match(await held.innerText(), /^logs\s+server path/);
    await field(page, 'Only names that start with').fill('logs/b');
    await page.getByLabel('Added').selectOption('1h');
    await scan(page, 'complete', 'Search');
    t.same(await rows(page).locator('.place').allTextContents(), ['logs/b.log:1:1']);
  });

  await t.test('a job is followed, cancelled and deleted', async (t) => {
    const [first, second] = ['logs/b.log', 'logs/c.log'].map((held) => holdJobs(server, ({ name }) => name === held));
    t.teardown(second.release);
    await visit(page, 'Jobs');
    await page.getByText('No jobs yet').waitFor();
    await pick(page, 'Type a rule');
    await field(page, 'Pattern').fill('order');
    await pick(page, 'Paths');
    // One by one, since a folder's small files are one list, with no checkpoint between them.
    await field(page, 'Paths on the server').fill('logs/a.log\nlogs/b.log\nlogs/c.log');
    await button(page, 'Start job').click();
    await stat(page, 'State').getByText('running').waitFor();
    await eventually(() => first.held.length > 0);
    // A job commits between pieces, once some time has passed.
    await stat(page, 'Time').getByText(/\d s$/).waitFor();
    first.release();
    await page.getByText(/^[12] hits? so far/).waitFor();
    await stat(page, 'Hits')
      .getByText(/^[12]$/)
      .waitFor();
    const id = page.url().split('/').at(-1);
    await button(page, 'Cancel job').click();
    t.match(await outcome(page, 'cancelled'), /[12] hits?, and there may be more/);
    t.equal((await jobOf(server, id)).summary.status, 'cancelled');
    t.match(await card(page, 'Inputs').innerText(), /server path logs\/a\.log.*logs\/c\.log/s);
    t.match(await card(page, 'Rules').innerText(), 'typed-rule order');
    const sarif = await download(page, 'SARIF');
    t.same(
      [sarif.name, JSON.parse(sarif.text).runs[0].results.length],
      ['hits-cancelled.sarif', await rows(page).count()],
    );
    await remove(page, 'job');
    await page.getByText('No jobs yet').waitFor();
    await page.goBack();
    t.match(await alertText(page, 'job'), /^There is no such job\. It was deleted, or has expired\.$/);
  });

  await t.test('a job that waits says so', async (t) => {
    const { release } = holdJobs(server);
    const request = { ruleset: 'secrets', inputs: [{ path: 'logs/a.log' }, { path: 'logs/b.log' }] };
    await submit(server, request);
    const id = await submit(server, request);
    await visit(page, 'Device');
    await page.getByText('Jobs that have yet to start: 1').waitFor();
    await goTo(page, `#/jobs/${id}`);
    t.equal(await outcome(page, 'queued'), 'Waiting for its turn…');
    release();
    await outcome(page, 'clean');
    await visit(page, 'Jobs');
    t.match(await page.locator('tbody tr').first().innerText(), /logs\/a\.log and 1 more\s+secrets/);
  });

  await t.test('a job keeps its matched text only on request, and its link works anew', async (t) => {
    await visit(page, 'Jobs');
    await heading(page, 'Jobs');
    await useFiles(page, { 'people.csv': 'ann@example.com' });
    await page.getByRole('checkbox', { name: 'pii' }).check();
    await page.getByText('Options', { exact: true }).click();
    await page.getByLabel('Store the matched text').check();
    await page.getByLabel('Labels').fill('two words');
    await button(page, 'Start job').click();
    await alertText(page, 'Write labels as name=value');
    await page.getByLabel('Labels').fill(`team = ${HTML}, nightly`);
    await button(page, 'Start job').click();
    await outcome(page, 'complete');
    await page.reload();
    await outcome(page, 'complete');
    t.same(
      [await rows(page).locator('.match').innerText(), await button(page, 'SARIF').isDisabled()],
      ['ann••••••', true],
    );
    await page.getByLabel('Reveal matches').check();
    t.equal(await rows(page).locator('.match').innerText(), 'ann@example.com');
    t.match((await download(page, 'SARIF')).text, 'ann@example.com');
  });

  await t.test('jobs are found by their labels and state', async (t) => {
    await visit(page, 'Jobs');
    const listed = page.locator('tbody tr');
    await listed.nth(2).waitFor();
    await page.getByLabel('Filter by state').selectOption('running');
    await page.getByText('No job passes').waitFor();
    await page.getByLabel('Filter by label').fill(`team=${HTML}`);
    await page.getByLabel('Filter by state').selectOption('done');
    await listed.getByRole('link').click();
    await heading(page, /^Job /);
    t.same(await page.locator('.labels .badge').allInnerTexts(), [`team=${HTML}`, 'nightly']);
  });

  await t.test('no view scrolls sideways at 360 pixels, and every control has a name', async (t) => {
    const jobLink = new URL(page.url()).hash;
    const longName = 'long'.repeat(32);
    await server.put(longName, { id: longName, literal: longName });
    await server.call('PUT', `/v1/datasets/${longName}`, { inputs: [{ text: 'a' }] });
    await page.setViewportSize({ width: 360, height: 700 });
    t.teardown(() => page.setViewportSize({ width: 1280, height: 900 }));
    async function check(name, sign) {
      await page.locator(sign).first().waitFor();
      const faults = await page.locator('html').evaluate((html) => ({
        overflow: html.scrollWidth - html.clientWidth,
        unnamed: [...html.querySelectorAll('button, a, input, select, textarea')]
          .filter(
            (control) =>
              !(control.ariaLabel || control.labels?.length || (control.matches('a, button') && control.textContent)),
          )
          .map((control) => control.outerHTML),
      }));
      t.same([faults.overflow > 0, faults.unnamed], [false, []], name);
    }
    const signs = {
      [jobLink]: '.line, .absent',
      '#/jobs': 'td .badge',
      '#/datasets': 'td .meter',
      [`#/datasets/${longName}`]: '.stats',
      '#/rulesets': 'td .badge',
      [`#/rulesets/${longName}`]: '.rules',
      '#/device': 'canvas',
      '#/scan': '.chips',
    };
    for (const [hash, sign] of Object.entries(signs)) {
      await page.goto(`${server.url}/${hash}`);
      await check(hash, sign);
    }
    await useFiles(page, { [longName]: `${longName} ann@example.com` });
    await scan(page);
    await check('results', '.line');
  });
}
