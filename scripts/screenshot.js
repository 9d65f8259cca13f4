// `npm run screenshot`: remakes docs/console.png, the Scan view after its sample has run.
import { detail, rows, scan } from '../test/console/steps.js';
import { withConsole } from '../test/support/browser.js';

await withConsole(async (page) => {
  // The first scan also starts the workers.
  await scan(page);
  await scan(page);
  await rows(page).filter({ hasText: 'github' }).click();
  await detail(page).getByText('github').waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: 'docs/console.png', fullPage: true });
});
