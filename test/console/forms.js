// The forms that store something: nothing is replaced unasked or lost on the way, and errors are in the page's words.
import {
  alertText,
  button,
  chooseFiles,
  field,
  goTo,
  heading,
  heldRequest,
  pick,
  remove,
  saveSet,
  scan,
  stat,
  useFiles,
  visit,
} from './steps.js';

export async function formTests(t, { server, page }) {
  const read = async (path) => (await server.call('GET', `/v1/${path}`)).body;
  const idsOf = async (name) => (await read(`rulesets/${name}`)).rules.map(({ id }) => id);
  const question = (text) => page.getByRole('status').filter({ hasText: 'exists already' }).filter({ hasText: text });
  const putList = (name, list) => server.call('PUT', `/v1/rulesets/${name}?format=literals`, list);

  await t.test('the format of a list is the choice of the user, and is shown', async (t) => {
    await visit(page, 'Rule sets');
    await heading(page, 'Rule sets');
    await chooseFiles(page, { 'sums.regexes': 'a+' });
    await chooseFiles(page, { 'list.txt': '1+1' });
    await button(page, 'Save rule set').click();
    t.match(await alertText(page, 'format'), 'Choose the format first');
    await page.getByLabel('Format').selectOption('literals');
    t.equal(await page.getByRole('alert').count(), 0, 'the error goes with the edit');
    await button(page, 'Save rule set').click();
    await heading(page, 'list');
    await page.getByText('1 rule · Literals').waitFor();
    t.equal((await server.scan('list', ['1+1'])).hits.length, 1);
    await visit(page, 'Rule sets');
    t.match(await page.getByRole('row', { name: /^list/ }).innerText(), 'Literals');
  });

  await t.test('a rule set is replaced or deleted only as the user has seen it', async (t) => {
    await chooseFiles(page, { 'list.txt': 'other' });
    await button(page, 'Remove').click();
    t.equal(await field(page, 'Name').inputValue(), '', 'the name goes with its file');

    await saveSet(page, 'list', 'literals', 'mine');
    await question('It has 1 rule.').waitFor();
    await page.keyboard.press('Enter');
    t.same([await question('').count(), await idsOf('list')], [0, ['1+1']], 'a second Enter cancels');
    await button(page, 'Save rule set').click();
    await question('It has 1 rule.').waitFor();
    await putList('list', 'a\nb');
    await button(page, 'Replace it').click();
    await question('It has 2 rules.').waitFor();
    t.same(await idsOf('list'), ['a', 'b']);
    await button(page, 'Replace it').click();
    await page.getByText('1 rule · Literals').waitFor();
    t.same(await idsOf('list'), ['mine']);

    await putList('list', 'a\nb');
    await remove(page, 'rule set');
    t.match(await alertText(page, 'changed'), /^Someone has changed it/);
    await page.getByText('2 rules · Literals').waitFor();
  });

  await t.test('so is a dataset, even one that is made while the form is sent', async (t) => {
    await visit(page, 'Datasets');
    await heading(page, 'Datasets');
    await field(page, 'Name').fill('kept');
    await pick(page, 'Paths');
    await field(page, 'Paths on the server').fill('logs');
    const put = await heldRequest(page, '**/v1/datasets/kept', () => button(page, 'Create dataset').click());
    await server.call('POST', '/v1/datasets/kept/inputs?name=only-copy', 'abc');
    await put.continue();
    await question('1 input (3 B). Replacing it deletes').waitFor();
    await useFiles(page, { more: 'de' });
    t.equal(await button(page, 'Replace it').count(), 0, 'the question goes with the edit');
    await button(page, 'Create dataset').click();
    await button(page, 'Add to it').click();
    t.equal(await stat(page, 'Size, unpacked').innerText(), '5 B');
    await button(page, 'Delete').dblclick({ position: { x: 2, y: 10 } });
    t.same(
      [await button(page, 'Delete').count(), (await read('datasets/kept')).bytes],
      [1, 5],
      'a double click keeps it',
    );
  });

  await t.test('an upload is followed from other views, to its success or failure', async (t) => {
    async function uploadAndLeave() {
      const upload = await heldRequest(page, '**/slow/inputs', () => button(page, 'Create dataset').click());
      await visit(page, 'Scan');
      await page.getByText('The dataset "slow" is being sent').waitFor();
      return upload;
    }
    await visit(page, 'Datasets');
    await field(page, 'Name').fill('slow');
    await chooseFiles(page, { 'a.txt': 'abc' });
    await (await uploadAndLeave()).abort();
    t.match(await alertText(page, 'was not stored'), 'cannot be reached');
    await page.getByRole('link', { name: 'Back to the form' }).click();
    await alertText(page, 'Nothing was stored');
    await (await uploadAndLeave()).continue();
    await page.getByRole('link', { name: 'Open it' }).click();
    t.equal(await stat(page, 'Inputs').innerText(), '1');
    t.equal(await page.getByText('is stored').count(), 0);
  });

  await t.test('messages speak to someone at the page', async (t) => {
    for (const [view, noun] of Object.entries({ rulesets: 'rule set', datasets: 'dataset' })) {
      await goTo(page, `#/${view}/absent`);
      t.equal(await alertText(page, noun), `There is no ${noun} named "absent".`);
    }
    await saveSet(page, 'broken', 'json', '{"rules": [\n  {"id": "a", "regex": "a"},\n]}');
    t.match(await alertText(page, 'JSON'), /valid\.\s+not valid JSON: line 3, column 1: value expected$/);
    await saveSet(page, 'broken', 'gitleaks', '[extend]\nuseDefault = true');
    t.match(await alertText(page, 'gitleaks'), 'save it here as the rule set "gitleaks"');
    await saveSet(page, 'secrets', 'literals', 'a');
    t.match(await alertText(page, 'built-in'), /^Nothing was stored\s+The name "secrets" is kept/);

    await visit(page, 'Scan');
    await pick(page, 'Paths');
    await field(page, 'Paths on the server').fill('logs\ns3://');
    t.match(await scan(page, 'failed'), /^The scan failed\s+Input 2 must have an address like s3:/);
  });
}
