// What all views share: the first visit, links, the keyboard, themes and keys.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startServer } from '../support/server.js';
import {
  alertText,
  button,
  detail,
  field,
  heading,
  heldRequest,
  outcome,
  rows,
  saveSet,
  scan,
  visit,
} from './steps.js';

export async function shellTests(t, { root, page, open }) {
  await t.test('the sample shows hits on one click', async (t) => {
    t.match(await scan(page), /^7 hits\s+Complete/);
    t.same(await rows(page).locator('.rule').allInnerTexts(), [
      'aws-access-key-id',
      'github-personal-token',
      'stripe-live-key',
      'database-url',
      'email-address',
      'payment-card',
      'ipv4-address',
    ]);
    const marks = await page.locator('.editor mark').allTextContents();
    t.match(marks, [
      /^AKIA\w{16}$/,
      /^ghp_\w{36}$/,
      /^sk_live_/,
      /shop/,
      'billing@example.com',
      '4111 1111 1111 1111',
      '203.0.113.42',
    ]);
    await detail(page).waitFor();
    const shown = await page.getByRole('region', { name: 'Results' }).textContent();
    t.same(
      marks.filter((secret) => shown.includes(secret)),
      [],
      'the results mask every secret',
    );
  });

  await t.test('the keyboard alone runs a scan, goes through its hits and changes the view', async (t) => {
    await page.reload();
    await page.getByRole('checkbox', { name: 'secrets' }).waitFor();
    const tabTo = async (target) => {
      const handle = await target.elementHandle();
      for (let presses = 0; presses < 30; presses++) {
        await page.keyboard.press('Tab');
        if (await handle.evaluate((element) => element.matches(':focus-visible'))) return true;
      }
      return false;
    };
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    t.equal(await page.locator('main:focus').count(), 1, 'the first stop skips the header');
    t.ok(await tabTo(field(page, 'Text to scan')));
    await page.keyboard.press('Control+Enter');
    await outcome(page, 'complete');
    const list = page.getByRole('listbox', { name: 'Hits' });
    t.ok(await tabTo(list));
    t.equal(await list.evaluate((element) => globalThis.getComputedStyle(element).outlineStyle), 'solid');
    await page.keyboard.press('End');
    await page.keyboard.press('ArrowUp');
    await detail(page).getByText('payment-card').waitFor();
    t.equal(await page.locator('.editor mark.current').textContent(), '4111 1111 1111 1111');
    t.equal(
      await list.getAttribute('aria-activedescendant'),
      await list.getByRole('option', { selected: true }).getAttribute('id'),
    );

    await page.getByRole('link', { name: 'Datasets' }).press('Enter');
    await page.locator('main:focus').getByRole('heading', { name: 'Datasets' }).waitFor();
    t.equal(await page.title(), 'Datasets · hitstream');
    await page.goBack();
    t.match(await outcome(page, 'complete'), /^7 hits/, 'the scan is still there');
  });

  await t.test("the theme is the system's, until it is switched", async (t) => {
    const isDark = async () =>
      parseInt(
        (await page.locator('html').evaluate((html) => globalThis.getComputedStyle(html).backgroundColor)).slice(
          'rgb('.length,
        ),
      ) < 128;
    t.notOk(await isDark());
    await page.emulateMedia({ colorScheme: 'dark' });
    await button(page, 'Switch to the light theme').waitFor();
    t.ok(await isDark());
    await page.emulateMedia({ colorScheme: 'light' });
    await button(page, 'Switch to the dark theme').click();
    await page.reload();
    await button(page, 'Switch to the light theme').waitFor();
    t.ok(await isDark(), 'the choice outlives a reload');
    await button(page, 'Switch to the light theme').click();
  });

  await t.test('with keys', async (t) => {
    const [apiKey, scanKey, teamKey] = [1, 2, 3].map(() => randomBytes(16).toString('hex'));
    const apiKeysFile = join(root, 'keys');
    writeFileSync(
      apiKeysFile,
      JSON.stringify([
        { key: scanKey, role: 'scan' },
        { key: teamKey, role: 'admin', scope: 'team' },
      ]),
    );
    const locked = await startServer(t, { workers: 1, access: { apiKey, apiKeysFile } });
    const { page, requests } = await open(t, `${locked.url}/#/rulesets`);
    const enter = async (key) => {
      await page.locator('input[type=password]:focus').fill(key);
      await page.keyboard.press('Enter');
    };

    await t.test('it asks for one, and refuses a wrong one', async (t) => {
      await heading(page, 'This service needs a key');
      await enter('wrong');
      t.match(await alertText(page, 'key'), /not one that this service knows/);
      t.equal(await page.evaluate(() => globalThis.sessionStorage.length), 0);
    });

    await t.test('a scan key scans, and is offered nothing that needs an admin key', async (t) => {
      await locked.put('theirs', { id: 'a', literal: 'a' });
      await enter(scanKey);
      await page.getByRole('link', { name: 'theirs' }).waitFor();
      t.equal(await button(page, 'Save rule set').count(), 0);
      await page.getByRole('link', { name: 'theirs' }).click();
      await button(page, 'Scan with it').waitFor();
      t.same(await page.locator('.page-head button').allInnerTexts(), ['Scan with it']);
      t.same(await page.locator('nav a').allInnerTexts(), ['Scan', 'Rule sets', 'Jobs', 'Device']);
      await visit(page, 'Scan');
      await page.reload();
      t.match(await scan(page), /^7 hits/, 'the key outlives a reload');
      t.same(await page.getByRole('radiogroup', { name: 'Content' }).locator('label').allInnerTexts(), [
        'Text',
        'Files',
      ]);
    });

    await t.test('a key with a scope stores its own, and cannot replace a shared set', async (t) => {
      await button(page, 'Change key').click();
      await enter(teamKey);
      await page.getByRole('radio', { name: 'Dataset' }).waitFor();
      t.equal(await page.getByRole('radio', { name: 'Paths' }).count(), 0);
      await visit(page, 'Rule sets');
      t.match(await page.getByRole('row', { name: 'theirs' }).innerText(), 'read-only');
      await saveSet(page, 'theirs', 'literals', 'b');
      await button(page, 'Delete').waitFor();
      const idOf = async (name) => (await locked.call('GET', `/v1/rulesets/${name}`)).body.rules[0].id;
      t.same([await idOf('theirs'), await idOf('team:theirs')], ['a', 'b']);
      await visit(page, 'Scan');
    });

    await t.test('a new key keeps a half-filled form', async (t) => {
      await field(page, 'Text to scan').fill('half');
      await button(page, 'Change key').click();
      await enter(apiKey);
      await page.getByRole('radio', { name: 'Paths' }).waitFor();
      t.equal(await field(page, 'Text to scan').inputValue(), 'half');

      const save = await heldRequest(page, '**/v1/rulesets/mine?*', () => saveSet(page, 'mine', 'regexes', 'a+'));
      await save.continue({ headers: { ...save.request().headers(), authorization: undefined } });
      await heading(page, 'Your key no longer works');
      await enter(apiKey);
      await heading(page, 'Rule sets');
      t.same([await field(page, 'Rules').inputValue(), await page.getByRole('alert').count()], ['a+', 0]);
    });

    await t.test('an admin key stores, and no key is kept anywhere but in the tab', async (t) => {
      await button(page, 'Forget key').click();
      await heading(page, 'This service needs a key');
      await enter(apiKey);
      await saveSet(page, 'team:mine', 'regexes', 'a+');
      await heading(page, 'team:mine');
      t.same(await page.evaluate(() => Object.values(globalThis.sessionStorage)), [apiKey]);
      const elsewhere = JSON.stringify([
        requests,
        page.url(),
        await page.context().storageState(),
        await page.content(),
      ]);
      t.notMatch(elsewhere, new RegExp(`${apiKey}|${scanKey}`));
    });
  });
}
