// Every route of the OpenAPI document gets the requests of worst-requests.js, eight at once, in a service with a small heap.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { spawnService } from './support/jobs.js';
import { temporaryFolder, TOKEN, TOKEN_RULE } from './support/server.js';
import { worstRequests } from './support/worst-requests.js';

const AT_ONCE = 8;
/** Without it, a large body goes only to the first route that takes it, and those that take minutes to serve are left out. */
const isAll = Boolean(process.env.ALL_LOADS);
const document = JSON.parse(readFileSync(new URL('../openapi/openapi.json', import.meta.url), 'utf8'));
const env = { NODE_OPTIONS: '--max-old-space-size=1024' };
const server = await spawnService(t, ['--data-dir', temporaryFolder(t)], { env });
const sent = new Set();

for (const { method, path, type, title, make, status, detail, cost } of worstRequests(document)) {
  if (!isAll && (cost === 'slow' || (cost === 'large' && sent.has(title)))) continue;
  sent.add(title);
  await t.test(`${method} ${path.slice(0, 40)}: ${title}`, async (t) => {
    const body = Buffer.from(make());
    const headers = { 'content-type': type, 'content-length': body.length };
    const answers = await Promise.all(Array.from({ length: AT_ONCE }, () => server.call(method, path, body, headers)));
    const [served, putOff] = [false, true].map((is) => answers.filter((answer) => (answer.status === 429) === is));
    t.ok(served.length > 0, 'not all are put off');
    for (const answer of putOff)
      t.match(answer, { body: { detail: /--max-body-memory/ }, headers: { 'retry-after': '1' } });
    for (const answer of served) {
      if (status === 200) t.ok(answer.status < 300, answer.body?.detail);
      else t.match({ status: answer.status, detail: answer.body?.detail }, { status, detail });
      if (answer.status === 202) await server.call('DELETE', answer.headers.location);
    }
  });
}

await t.test('afterwards', async (t) => {
  t.equal((await server.scan([TOKEN_RULE], [TOKEN])).summary.hits, 1, 'the service still scans');
  t.notMatch(server.logs.join('\n'), /"level":50/, 'and has logged no error');
});
