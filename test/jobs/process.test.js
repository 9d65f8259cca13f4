// The real command, killed, stopped and short of disk.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { eventsOf, jobOf, resultOf, spawnService, submit } from '../support/jobs.js';
import { eventually, NDJSON, readAnswer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const LINE = `${TOKEN}\n`;

/** Reads a job's events until this service has committed some, then sends the signal and reads what else was sent. */
async function followAndKill(server, id, after, signal) {
  const { progress } = await jobOf(server, id);
  const { request, response } = server.open('GET', `/v1/jobs/${id}/hits?after=${after}`, NDJSON);
  request.end();
  let text = '';
  let exited;
  try {
    for await (const chunk of await response) {
      text += chunk;
      if (after + text.split('\n').length - 1 > progress.hits) exited ??= server.kill(signal);
    }
  } catch {
    // The connection dies with the service.
  }
  return { lines: text.split('\n').slice(0, -1), status: await exited };
}

await t.test('every accepted job survives kills, with each hit once', async (t) => {
  const dataDir = temporaryFolder(t);
  const flags = ['--data-dir', dataDir, '--max-running-jobs', '1'];
  let server = await spawnService(t, flags);
  // Rules that look at every byte, so that the job outlasts several commits.
  const slow = [5, 6].map((n) => ({ id: `slow${n}`, regex: `[a-z]{${n}}[0-9]{${n}}[A-Z]` }));
  await server.put('tokens', TOKEN_RULE, ...slow);
  const block = LINE.padEnd(4096, 'abc de ');
  const count = 8000;
  const { id } = (await server.call('POST', '/v1/jobs/upload/tokens', block.repeat(count))).body;
  const others = [await submit(server, { ruleset: 'tokens', inputs: [{ text: LINE }] })];
  await server.put('tokens', { id: 'other', literal: 'abc' });
  server.open('POST', '/v1/jobs/upload/tokens').request.write(block);

  const sent = [];
  for (const signal of ['SIGKILL', 'SIGKILL', 'SIGTERM']) {
    others.push(await submit(server, { rules: [TOKEN_RULE], inputs: [{ text: LINE }] }));
    const { lines, status } = await followAndKill(server, id, sent.length, signal);
    t.equal(status, signal === 'SIGTERM' ? 0 : signal);
    sent.push(...lines);
    t.comment(`${signal} after ${sent.length} events`);
    server = await spawnService(t, flags);
    if (sent.length > count) break;
  }

  const { text, hits, summary } = await eventsOf(server, id);
  t.ok(text.startsWith(sent.join('\n')), 'what was sent is unchanged');
  t.equal(hits.length, count);
  t.ok(hits.every((hit, i) => hit.seq === i + 1 && hit.start === i * block.length && hit.line === i + 1));
  t.match(summary, {
    status: 'complete',
    inputs: 1,
    bytes: count * block.length,
    hits: count,
    hitsByRule: { T: count },
  });
  for (const other of others) t.match((await resultOf(server, other)).hits, { length: 1, 0: { ruleId: 'T' } });
  t.strictSame(readdirSync(join(dataDir, 'jobs')).sort(), [id, ...others].sort(), 'the cut upload left nothing');
  await t.rejects(spawnService(t, flags), /exit status 2: .*data folder .* another hitstream service is using it/);
});

await t.test('SIGTERM drains', async (t) => {
  const temporary = temporaryFolder(t);
  const server = await spawnService(t, ['--drain-timeout', '2s'], { env: { TMPDIR: temporary } });
  t.match(server.logs.join(), 'is lost when it stops');
  t.equal(readdirSync(temporary).filter((name) => name.startsWith('hitstream')).length, 1);
  await server.put('tokens', TOKEN_RULE);
  const [finishing, stuck] = [0, 1].map(() => server.open('POST', '/v1/scan/tokens', NDJSON));
  for (const { request } of [finishing, stuck]) request.write(LINE);
  await Promise.all([finishing.response, stuck.response]);

  const exited = server.kill('SIGTERM');
  await eventually(async () => (await server.call('GET', '/readyz')).status === 503);
  finishing.request.end(LINE);
  for (const path of ['scan', 'scan/tokens', 'jobs', 'jobs/upload/tokens']) {
    const { status, headers, body } = await server.call('POST', `/v1/${path}`, {});
    t.match([status, headers['content-type'], body.code], [503, 'application/problem+json', 'unavailable']);
  }
  t.match((await readAnswer(await finishing.response)).summary, { status: 'complete', hits: 2 });
  t.match((await readAnswer(await stuck.response)).summary, { status: 'failed', error: { detail: '--drain-timeout' } });
  stuck.request.destroy();
  t.equal(await exited, 0);
  t.strictSame(
    readdirSync(temporary).filter((name) => name.startsWith('hitstream')),
    [],
  );
});

await t.test('a disk that takes no more is a clear error', async (t) => {
  const dataDir = temporaryFolder(t);
  const flags = ['--data-dir', dataDir];
  const server = await spawnService(t, flags, { fileBlocks: 2048 });
  const full = { status: 507, code: 'disk_error', detail: '--data-dir' };
  await server.put('tokens', TOKEN_RULE);
  const request = (lines) => ({ ruleset: 'tokens', inputs: [{ text: LINE.repeat(lines) }] });

  t.match((await server.call('POST', '/v1/jobs', request(300_000))).body, full, 'for content');
  t.strictSame(readdirSync(join(dataDir, 'jobs')), []);

  const id = await submit(server, request(30_000));
  t.match((await resultOf(server, id)).body, full, 'for hits');
  t.match(await jobOf(server, id), { state: 'done', summary: { status: 'failed', error: full } });

  const large = await server.put('large', { ...TOKEN_RULE, description: 'x'.repeat(3_000_000) });
  t.match(large.body, full, 'for the database');
  t.equal((await server.call('GET', '/v1/rulesets/large')).status, 404);
  t.equal((await resultOf(server, await submit(server, request(1)))).summary.status, 'complete', 'and it goes on');
});
