import { gzipSync } from 'node:zlib';
import { CARD, EMAIL } from '../support/redaction.js';
import { alertText, button, download, field, freshScanView, HTML, pick, useFiles } from './steps.js';

export async function redactTests(t, { page }) {
  await t.test('redacting pasted text', async (t) => {
    await freshScanView(page);
    await page.locator('.layers textarea').fill(`${HTML} é ${EMAIL} ${CARD}`);
    await button(page, 'Redact').click();
    t.equal(await field(page, 'Redacted text').inputValue(), `${HTML} é [email-address] [payment-card]`);
    await pick(page, 'Mask');
    await field(page, 'Redacted text').waitFor({ state: 'detached' });
    await page.getByLabel('Characters to keep').fill('4');
    await button(page, 'Redact').click();
    const text = `${HTML} é *********test ************1111`;
    t.same(await download(page, 'Save redacted.txt'), { name: 'redacted.txt', text });
  });

  await t.test('redacting files', async (t) => {
    const rows = (value) => `{"card":${value},"note":"${'.'.repeat(200)}"}\n`.repeat(50_000);
    await pick(page, 'Label');
    await useFiles(page, { 'a.ndjson': rows(CARD), 'b.txt': EMAIL });
    await button(page, 'Redact').click();
    t.ok((await download(page, 'Save a.redacted.ndjson')).text === rows('"[payment-card]"'));
    t.equal((await download(page, 'Save b.redacted.txt')).text, '[email-address]');
    await useFiles(page, { 'b.txt': EMAIL, 'c.gz': gzipSync(EMAIL) });
    await button(page, 'Redact').click();
    t.match(await alertText(page, 'cannot be redacted'), /c\.gz/);
    t.equal(await page.getByRole('button', { name: /^Save .*redacted/ }).count(), 0);
  });
}
