// Runs test files one after another in this process. Loading and warming up the service costs more than most files' tests.
import asyncHooks from 'node:async_hooks';
import { syncBuiltinESMExports } from 'node:module';
import { pathToFileURL } from 'node:url';

// tap traces every promise, the service's too, to say which test a stray error came from. Such an error fails the run
// without that as well, and `node FILE` names the test.
asyncHooks.createHook = () => ({ enable() {}, disable() {} });
syncBuiltinESMExports();

const { default: t } = await import('tap');
// Each file's servers stop when it ends. With tap's own teardown, the run would end at the first pause between tests.
const endings = [];
const { keepThreads } = await import('./warm-threads.js');
const endThreads = keepThreads();
t.teardown = (end) => endings.unshift(end);
try {
  for (const file of process.argv.slice(2)) {
    t.comment(file);
    await import(pathToFileURL(file));
    if (!t.idle) throw new Error(`${file} must await its tests`);
    while (endings.length > 0) await endings.shift()();
  }
} finally {
  for (const end of endings) await end();
  await endThreads();
}
