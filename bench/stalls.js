// `npm run bench:stalls`: for how long each of the worst requests keeps the HTTP thread from all else. It takes CPU time, on Linux.
// The service loads this file too, and there it is the watcher.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';

function watch() {
  const usedMs = () => Number(readFileSync('/proc/thread-self/schedstat', 'latin1').split(' ')[0]) / 1e6;
  let last = usedMs();
  const look = () => {
    const ms = usedMs() - last;
    if (ms > 10) console.error(`stall ${Math.round(ms)}`);
    last = usedMs();
  };
  setInterval(look, 1).unref();
}

async function measure(wanted) {
  const { spawnService } = await import('../test/support/jobs.js');
  const { temporaryFolder } = await import('../test/support/server.js');
  const { worstRequests } = await import('../test/support/worst-requests.js');
  const cleanups = [];
  const scope = { teardown: (cleanup) => cleanups.unshift(cleanup) };
  const env = { NODE_OPTIONS: `--max-old-space-size=1024 --import ${import.meta.url}?watch` };
  const server = await spawnService(scope, ['--data-dir', temporaryFolder(scope)], { env });
  const document = (await server.call('GET', '/openapi.json')).body;
  // Writing that document is no part of the first row.
  await sleep(1000);
  try {
    for (const { method, path, type, title, cost, make } of worstRequests(document)) {
      const row = `${method} ${path}: ${title}`;
      if (cost === 'small' || !wanted.test(row)) continue;
      const body = Buffer.from(make());
      server.logs.length = 0;
      const { status, headers } = await server.call(method, path, body, { 'content-type': type });
      await sleep(status === 202 ? 1000 : 50);
      if (status === 202) await server.call('DELETE', headers.location);
      const stalls = [...server.logs.join('\n').matchAll(/^stall (\d+)/gm)].map(([, ms]) => Number(ms));
      console.log(`${String(Math.max(10, ...stalls)).padStart(5)} ms  ${status}  ${row}`);
    }
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

if (!import.meta.url.endsWith('?watch')) await measure(new RegExp(process.argv[2] ?? ''));
else if (isMainThread) watch();
