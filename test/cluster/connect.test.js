// Joining a cluster: credentials, TLS, and what stops a start.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Kvm } from '@nats-io/kv';
import { pino } from 'pino';
import t from 'tap';
import { joinCluster } from '../../dist/src/service/cluster/cluster.js';
import { storedSource } from '../../dist/src/rules/source.js';
import { needsNats, startNats } from '../support/nats.js';
import { temporaryFolder } from '../support/server.js';

const logs = [];
const log = pino({ level: 'debug' }, { write: (line) => logs.push(line) });
const secret = `${randomUUID()}/,`;

/** Why it cannot join, or `joined`. */
const attempt = (settings) =>
  joinCluster(settings, {}, log).then(
    (cluster) => cluster.close().then(() => 'joined'),
    (error) => (logs.push(error.message), error.message),
  );

await t.test('bad settings', async (t) => {
  t.match(await attempt({ nats: `nats://a,nats://user:${secret}@b` }), '--nats: URL 2 is not');
  t.match(await attempt({ nats: 'http://127.0.0.1' }), '--nats: URL 1 is not');
  t.match(await attempt({ nats: '127.0.0.1', natsName: 'a.b' }), '--nats-name takes');
  t.match(await attempt({ nats: '127.0.0.1', natsCert: 'a' }), 'go together');
  t.match(
    await attempt({ nats: '127.0.0.1', natsCreds: join(temporaryFolder(t), 'none') }),
    '--nats-creds cannot be read',
  );
});

await t.test('servers', { ...needsNats }, async (t) => {
  const plain = await startNats(t, { jetStream: false });
  t.match(await attempt({ nats: plain.url }), 'JetStream cannot be used: it is not enabled');
  await plain.kill();
  t.match(await attempt({ nats: plain.url }), `cannot connect to 127.0.0.1:${plain.port}`);

  const open = await startNats(t);
  t.equal(await attempt({ nats: `${plain.url}, 127.0.0.1:${open.port}` }), 'joined', 'one of several is enough');
  t.match(await attempt({ ...open.cluster(), natsReplicas: 3 }), /JetStream cannot be used: replicas/);
  t.match(await attempt({ nats: `tls://127.0.0.1:${open.port}` }), 'cannot connect', 'tls:// never falls back');
  const [one, two] = await Promise.all([0, 1].map(() => joinCluster(open.cluster(), {}, log)));
  await one.ruleSets.put({ name: 'set' }, storedSource({ json: '[]' }, false, 0));
  t.match(
    [await one.ruleSets.list(), await two.ruleSets.list()],
    [{ length: 1 }, { length: 0 }],
    'names keep clusters apart',
  );
  await Promise.all([one.close(), two.close()]);
  const inBucket = (use) => open.use(async (connection) => use(await new Kvm(connection).open('hitstream-jobs')));
  await inBucket((bucket) => bucket.put('format', '1'));
  await attempt({ nats: open.url });
  t.equal(await inBucket(async (bucket) => (await bucket.get('format')).string()), '2', 'version 1 is taken up');
  await inBucket((bucket) => bucket.put('format', '3'));
  t.match(await attempt({ nats: open.url }), 'is version 3, and this release reads version 2');

  const withUser = await startNats(t, { config: `authorization { user: "me", password: "${secret}" }` });
  t.equal(await attempt({ nats: `nats://me:${encodeURIComponent(secret)}@127.0.0.1:${withUser.port}` }), 'joined');
  t.match(await attempt({ nats: `nats://me:${secret.slice(0, 36)}@127.0.0.1:${withUser.port}` }), /authorization/i);

  const [cert, key] = ['cert', 'key'].map((name) => join(temporaryFolder(t), name));
  const selfSigned = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost';
  const names = ['-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  execFileSync('openssl', [...selfSigned.split(' '), ...names, '-out', cert, '-keyout', key], { stdio: 'pipe' });
  const tls = `tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true }`;
  const strict = await startNats(t, { config: `${tls}\nauthorization { token: "${secret}" }` });
  const full = { nats: strict.url, natsToken: secret, natsCa: cert, natsCert: cert, natsKey: key };
  t.equal(await attempt(full), 'joined');
  t.match(await attempt({ ...full, natsCa: undefined }), 'self-signed');
  t.match(await attempt({ ...full, natsToken: undefined }), /authorization/i);
  t.notMatch(logs.join(), secret.slice(0, 36), 'no log or error has the secret');
});
