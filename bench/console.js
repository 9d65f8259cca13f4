// `npm run bench:console`: how long the page's main thread is held while it handles 100,000 hits.
// It reads the thread's own CPU time from a trace, so other work on the machine hardly changes the figures.
import { detail, download, scan, useFiles, useSet } from '../test/console/steps.js';
import { withConsole } from '../test/support/browser.js';
import { TOKEN_RULE } from '../test/support/server.js';

const HITS = 100_000;
const LONG_TASK_MS = 50;
const SCROLL_FRAMES = 100;

async function measure(page, step, act) {
  const browser = page.context().browser();
  await browser.startTracing(page, { categories: ['toplevel'] });
  await act();
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const threadOf = ({ pid, tid }) => `${pid}/${tid}`;
  const mainThreads = traceEvents.filter(({ args }) => args?.name === 'CrRendererMain').map(threadOf);
  const times = traceEvents
    .filter((event) => event.name === 'ThreadControllerImpl::RunTask' && mainThreads.includes(threadOf(event)))
    .map(({ tdur = 0 }) => tdur / 1000);
  return {
    step,
    'longest task, ms': Math.round(Math.max(...times)),
    [`tasks over ${LONG_TASK_MS} ms`]: times.filter((ms) => ms > LONG_TASK_MS).length,
    'all tasks, ms': Math.round(times.reduce((sum, ms) => sum + ms)),
  };
}

await withConsole(async (page, server) => {
  await server.put('tokens', TOKEN_RULE);
  await useSet(page, 'tokens');
  const lines = Array.from(
    { length: HITS },
    (_, line) => `request ${line} with tok_${String(line).padStart(8, '0')}\n`,
  );
  await useFiles(page, { 'many.log': lines.join('') });
  const list = page.locator('.hits');
  const steps = {
    'stream in': () => scan(page),
    scroll: () =>
      list.evaluate(async (box, frames) => {
        for (let frame = 1; frame <= frames; frame++) {
          box.scrollTop = (box.scrollHeight * frame) / frames;
          await new Promise(globalThis.requestAnimationFrame);
        }
      }, SCROLL_FRAMES),
    'pick the last hit': () => list.press('End').then(() => detail(page).getByText('line 100,000,').waitFor()),
    'filter by text': () => page.getByLabel('Filter by text').pressSequentially('many.log'),
    'download as JSON': () => download(page, 'JSON'),
  };
  const results = [];
  for (const [step, act] of Object.entries(steps)) results.push(await measure(page, step, act));
  console.table(results);
  console.log(`${await page.locator('*').count()} elements in the page`);
});
