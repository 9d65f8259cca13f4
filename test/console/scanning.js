// The Scan view: what stays masked, what is pasted, and what a hit shows.
import { deflateSync } from 'node:zlib';
import { TOKEN, TOKEN_RULE } from '../support/server.js';
import {
  alertText,
  button,
  card,
  detail,
  download,
  field,
  freshScanView,
  heldRequest,
  outcome,
  paste,
  pick,
  reveal,
  rows,
  scan,
  useFiles,
  useSet,
} from './steps.js';

const OTHER = 'tok_zzzz9999';

export async function scanningTests(t, { server, page }) {
  const PASSWORD_RULE = { id: 'password', regex: 'pass=(\\S+)', secretGroup: 1 };
  await server.put('masked', TOKEN_RULE, PASSWORD_RULE);
  const results = () =>
    detail(page)
      .waitFor()
      .then(() => card(page, 'Results').textContent());
  const cap = page.getByLabel('Most hits for each rule');
  const options = page.getByText('Options', { exact: true });

  await t.test('an option that is not valid opens its panel', async (t) => {
    await freshScanView(page);
    await useSet(page, 'masked');
    await options.click();
    await cap.fill('-1');
    await options.click();
    await button(page, 'Scan').click();
    t.equal(await cap.and(page.locator(':focus:invalid')).count(), 1);
    await cap.fill('');
  });

  await t.test('no secret shows beside a hit, whatever kept it from being one', async (t) => {
    await page.getByLabel('Skip lines marked').check();
    await useFiles(page, { allowed: `${TOKEN}\n${OTHER} # gitleaks:allow\n` });
    t.match(await scan(page), '1 suppressed');
    t.notMatch(await results(), OTHER, 'a comment');
    await page.getByLabel('Skip lines marked').uncheck();

    await useFiles(page, { repeated: 'pass=opensesame\nlogin -p opensesame\n' });
    await scan(page);
    await detail(page).getByText('login -p').waitFor();
    t.notMatch(await results(), 'sesame', 'a repeat');

    // Stored blocks leave the text readable, but not at the offsets of its hits. This length has no zero byte.
    await useFiles(page, { 'stored.zz': deflateSync(`${'. '.repeat(500)}${TOKEN} ${'. '.repeat(500)}`, { level: 0 }) });
    await scan(page);
    t.match(await results(), 'Reveal the matches', 'a compressed file');
  });

  await t.test('a reveal that fails leaves the results, and the next scan is masked again', async (t) => {
    await useFiles(page, { a: `${TOKEN} pass=opensesame` });
    await scan(page);
    await (await heldRequest(page, /reveal=true/, () => page.getByLabel('Reveal matches').click())).abort();
    t.match(await alertText(page, 'stay masked'), 'cannot be reached');
    await server.put('masked', TOKEN_RULE);
    await reveal(page);
    t.match(await alertText(page, 'stay masked'), 'fewer hits');
    t.match(await outcome(page, 'complete'), /^2 hits/);
    t.same([await rows(page).count(), await page.getByLabel('Reveal matches').isChecked()], [2, false]);

    await server.put('masked', TOKEN_RULE, PASSWORD_RULE);
    await reveal(page);
    t.same([await rows(page).first().locator('.match').innerText(), await page.getByRole('alert').count()], [TOKEN, 0]);
    await scan(page);
    t.notMatch(await results(), TOKEN);
    t.notOk(await page.getByLabel('Reveal matches').isChecked());
  });

  await t.test('pasted line ends are scanned as they are, also after an edit', async (t) => {
    await server.put('ends', { id: 'crlf', regex: '\\w+\\r\\n' }, { id: 'cr', regex: 'b\\r' });
    await useSet(page, 'ends');
    await pick(page, 'Text');
    await field(page, 'Text to scan').fill('');
    await button(page, 'Scan').click();
    await page.getByText('Paste some text first.').waitFor();
    await paste(page, 'one\r\ntwo\nb\rb\r\n');
    await page.getByText('Paste some text first.').waitFor({ state: 'detached' });
    await field(page, 'Text to scan').pressSequentially('four\n');
    await scan(page);
    const { hits } = JSON.parse((await download(page, 'JSON')).text);
    t.same(
      hits.map(({ start, end }) => `${start}-${end}`),
      ['0-5', '9-11', '11-13', '11-14', '14-20'],
    );
    t.equal(
      await page.locator('.editor.tall [aria-hidden]').textContent(),
      'one\ntwo\nb\nb\nfour\n\n',
      'under the text',
    );
  });

  await t.test('the current hit is brought into sight', async (t) => {
    const isInSight = (inner, outer) =>
      page.waitForFunction(
        (selectors) => {
          const [part, box] = selectors.map((each) => globalThis.document.querySelector(each)?.getBoundingClientRect());
          return part && part.top >= box.top && part.bottom <= box.bottom;
        },
        [inner, outer],
      );
    await useSet(page, 'masked');
    await field(page, 'Text to scan').fill(`${'\n'.repeat(200)}${`${TOKEN}\n`.repeat(100)}${'\n'.repeat(200)}`);
    await scan(page);
    await t.resolves(isInSight('.editor mark.current', '.editor.tall'), 'in the editor, before any is picked');
    await page.getByLabel('Filter by text').fill('text:280');
    await rows(page).click();
    await button(page, 'Clear filters').click();
    await t.resolves(isInSight('.hit[aria-selected=true]', '.hits'), 'in the list, when the filter goes');
  });

  await t.test('a hit leads to the others with its secret', async (t) => {
    await server.put('long', { id: 'long', regex: 'key_\\w+' });
    await useSet(page, 'long');
    const [shared, other] = ['key_q8ZkT3vXw1LmR7pYc5NbH2dGs9JfA4uE', 'key_M6tBz0WnK4rVy8CxP2hLd7QgS1jFe5aU'];
    await useFiles(page, { a: `${shared} ${other}`, b: shared });
    await scan(page);
    await button(page, 'Show its 2 hits').click();
    t.same(await rows(page).locator('.place').allTextContents(), ['a:1:1', 'b:1:1']);
  });

  await t.test("a hit shows its field, its layers and its feed's columns, and a skip its cause", async (t) => {
    await server.call('PUT', '/v1/rulesets/feed?format=indicators', 'domain,threat\nevil.test,phishing\n');
    await useSet(page, 'feed');
    await page.getByRole('checkbox', { name: 'pii' }).check();
    await useFiles(page, {
      'a.json': '{"contact": "ann@corp.test"}',
      'b.log': 'GET /?to=http%3A%2F%2Fevil%2Etest%2Fa',
      'c.rar': Buffer.from('Rar!\x1a\x07\x01\0'.padEnd(64, '\0')),
    });
    t.match(await scan(page, 'partial'), /unsupported c\.rar/);
    t.match(await rows(page).locator('.found').allInnerTexts(), [/^contact\s+ann•/, /percent$/]);
    await page.getByLabel('Filter by text').fill('percent');
    await detail(page).getByText('b.log').waitFor();
    t.match(await detail(page).innerText(), /Inside\s+percent.*threat\s+phishing/s);
  });
}
