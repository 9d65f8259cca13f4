// Marks must lie on the right characters, though the service counts bytes, and whatever is marked must stay text.
import { gzipSync } from 'node:zlib';
import { tarEntry, tarOf } from '../support/archives.js';
import { TOKEN, TOKEN_RULE } from '../support/server.js';
import {
  button,
  detail,
  download,
  field,
  freshScanView,
  HTML,
  pick,
  reveal,
  rows,
  scan,
  useFiles,
  useSet,
} from './steps.js';

export async function highlightTests(t, { server, page }) {
  const editorMarks = (kind = '') => page.locator(`.editor.tall mark${kind}`).allTextContents();
  /** Picks the hit in that input, and gives its lines and what is marked as its own. */
  async function excerptIn(input) {
    await rows(page).filter({ hasText: input }).first().click();
    await detail(page).getByText(`in ${input},`).waitFor();
    return detail(page).evaluate((box) => ({
      lines: [...box.querySelectorAll('.line')].map((line) => `${line.dataset.number} ${line.textContent}`),
      marked: [...box.querySelectorAll('mark.current')].map((mark) => mark.textContent).join(''),
    }));
  }

  await t.test("a typed rule's error is marked at its offset", async (t) => {
    await freshScanView(page);
    await pick(page, 'Type a rule');
    await field(page, 'Pattern').fill('é🙂a{2,1}');
    await page.getByText('At byte 7: invalid repeat').waitFor();
    const mark = page.locator('mark.error');
    t.same(await mark.evaluate((element) => [element.previousSibling.textContent, element.textContent]), ['é🙂a', '{']);
    t.equal(await field(page, 'Pattern').getAttribute('aria-invalid'), 'true');
    t.match(await scan(page, 'failed'), /The rule is not valid: invalid repeat/);
    await field(page, 'Pattern').fill('é🙂a{1,2}');
    t.equal(await mark.count(), 0);
  });

  await t.test('hits in the editor, among wide characters', async (t) => {
    const text = '\ufeff🙂 é 日本 é🙂aa\n👩‍👩‍👧 é🙂a.';
    await field(page, 'Text to scan').fill(text);
    await scan(page);
    t.same(await editorMarks(), ['é🙂aa', 'é🙂a']);
    t.equal(await page.locator('.editor.tall [aria-hidden]').textContent(), `${text}\n`);

    await page.getByLabel('Syntax').selectOption('Hex');
    await field(page, 'Pattern').fill('97 a5 e6');
    await scan(page);
    t.same(await editorMarks(), ['日本'], 'a hit inside characters takes them whole');
    await field(page, 'Text to scan').fill(`x${text}`);
    t.same(await editorMarks(), [], 'an edit takes the marks away');
  });

  await t.test('a typed rule scans files too, and can become a rule set', async (t) => {
    await useFiles(page, { 'empty.txt': '', 'a.txt': 'in 日本' });
    t.match(await scan(page), /^1 hit\b.*2 inputs/s);
    t.same(await excerptIn('a.txt'), { lines: ['1 in ••'], marked: '••' });
    await button(page, 'Save as a rule set').click();
    t.match(JSON.parse(await field(page, 'Rules').inputValue()), { rules: [{ hex: '97 a5 e6' }] });
  });

  await t.test('hits that overlap', async (t) => {
    await server.put('overlap', { id: 'left', literal: 'abcé' }, { id: 'right', literal: 'céde' });
    await useSet(page, 'overlap');
    await pick(page, 'Text');
    await field(page, 'Text to scan').fill('ü abcéde!');
    await scan(page);
    t.same(
      [await editorMarks(), await editorMarks('.overlap'), await editorMarks('.current')],
      [['ab', 'cé', 'de'], ['cé'], ['ab', 'cé']],
    );
  });

  await t.test('hits in files of every kind', async (t) => {
    await server.put('tokens', TOKEN_RULE, { id: 'password', regex: 'pass=(\\S+)', secretGroup: 1 });
    await useSet(page, 'tokens');
    await page.getByText('Options', { exact: true }).click();
    await page.getByRole('checkbox', { name: 'What the rule set looks inside' }).uncheck();
    await page.getByRole('checkbox', { name: 'Base64' }).check();
    const encoded = Buffer.from(`the key is ${TOKEN}`).toString('base64');
    await useFiles(page, {
      'crlf.txt': `one\r\ntwo\r\n🙂 three\r\né ${TOKEN}\r\npass=sésame\r\nsix\r\nseven\r\n`,
      'long.txt': `${'日'.repeat(5000)}é${TOKEN}${'本'.repeat(5000)}`,
      'encoded.txt': `é: ${encoded}\n`,
      'wide.txt': Buffer.from(`\ufeff🙂é ${TOKEN}\r\n`, 'utf16le'),
      'packed.gz': gzipSync(`\né ${TOKEN} ${TOKEN}`),
      'box.tar': tarOf(tarEntry('in.txt', `ü ${TOKEN}\n`)),
      'binary.bin': Buffer.concat([Buffer.from([0, 0xff, 1]), Buffer.from(TOKEN)]),
    });
    await scan(page);
    const dots = '•'.repeat(TOKEN.length);
    t.same(await excerptIn('crlf.txt'), {
      lines: ['2 two', '3 🙂 three', `4 é ${dots}`, '5 pass=••••••', '6 six'],
      marked: dots,
    });
    t.match(await excerptIn('long.txt'), { lines: [/^1 日{50,100}é•{12}本{50,100}$/] });
    t.same((await excerptIn('encoded.txt')).lines, [`1 é: ${'•'.repeat(encoded.length)}`]);
    for (const input of ['wide.txt', 'packed.gz', 'box.tar!in.txt', 'binary.bin'])
      t.same((await excerptIn(input)).lines, [], `${input} stays masked`);

    await reveal(page);
    t.equal((await excerptIn('crlf.txt')).marked, TOKEN);
    t.equal((await excerptIn('encoded.txt')).marked, encoded);
    t.match(await detail(page).innerText(), new RegExp(`Inside\\s+base64\\s+Decoded\\s+${TOKEN}`));
    t.same(await excerptIn('wide.txt'), { lines: [`1 🙂é ${TOKEN}`], marked: TOKEN });
    t.same(await excerptIn('packed.gz'), { lines: [`2 é ${TOKEN} ${TOKEN}`], marked: TOKEN });
    t.same(await excerptIn('box.tar!in.txt'), { lines: [`1 ü ${TOKEN}`], marked: TOKEN });
    t.same(await excerptIn('binary.bin'), { lines: [`1 ␀\ufffd␁${TOKEN}`], marked: TOKEN });

    await page.getByLabel('Reveal matches').uncheck();
    t.notMatch(await page.content(), TOKEN, 'masked again');
    for (const format of ['JSON', 'NDJSON', 'CSV', 'SARIF'])
      t.notMatch((await download(page, format)).text, TOKEN, `also in ${format}`);
  });

  await t.test('HTML in a file name, a rule id or a match stays text', async (t) => {
    await server.put('html', { id: `rule${HTML}`, literal: HTML, description: HTML });
    await useSet(page, 'html');
    const name = `"file"${HTML}`;
    await useFiles(page, { [name]: `<b>${HTML}</b>`, [`${HTML}.gz`]: gzipSync('cut short').subarray(0, -4) });
    t.match(await scan(page, 'partial'), `${HTML}.gz`);
    await reveal(page);
    t.same(await rows(page).locator('.clip').allTextContents(), [`rule${HTML}`, 'b', HTML, name]);
    t.same(await excerptIn(name), { lines: [`1 <b>${HTML}</b>`], marked: HTML });
    t.equal(await page.locator('main img').count(), 0);

    await pick(page, 'Text');
    await field(page, 'Text to scan').fill(HTML);
    await scan(page);
    t.same([await editorMarks(), await page.locator('main img').count()], [[HTML], 0]);
  });
}
