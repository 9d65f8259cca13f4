// A real S3 server on loopback, and a proxy in front of it that watches requests and spoils them.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { createServer } from 'node:net';
import { devNull, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CreateBucketCommand, DeleteObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import { eventually } from './server.js';

const CACHED = fileURLToPath(new URL('../../.cache/seaweedfs/bin', import.meta.url));
const WEED = [...(process.env.PATH ?? '').split(delimiter), CACHED]
  .map((folder) => join(folder, 'weed'))
  .find(existsSync);
const LOOPBACK = '127.0.0.1';

export const needsS3 = { skip: !WEED && "SeaweedFS's weed is neither on PATH nor in .cache/seaweedfs/bin" };

const newCredentials = () => ({
  accessKeyId: randomBytes(8).toString('hex'),
  secretAccessKey: randomBytes(16).toString('hex'),
});

/** Leaves the SDK in this process, and in its children, nothing to ask but `endpoint`. */
export function useCredentials(endpoint, { accessKeyId, secretAccessKey }) {
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
  Object.assign(process.env, {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
  });
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, LOOPBACK));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** `admin` may do anything, `reader` may only get objects, and anyone may read the bucket `public`. */
export async function startS3(t, buckets) {
  const folder = mkdtempSync(join(tmpdir(), 'hitstream-s3-'));
  const [admin, reader] = [newCredentials(), newCredentials()];
  const identity = (name, { accessKeyId, secretAccessKey }, actions) => ({
    name,
    credentials: [{ accessKey: accessKeyId, secretKey: secretAccessKey }],
    actions,
  });
  const identities = [
    identity('admin', admin, ['Admin', 'Read', 'List', 'Write']),
    identity('reader', reader, ['Read']),
    { name: 'anonymous', actions: ['Read:public', 'List:public'] },
  ];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));

  const ports = await freePorts(8);
  const endpoint = `http://${LOOPBACK}:${ports[0]}`;
  useCredentials(endpoint, admin);
  const flags = [
    ...['s3', 'master', 'volume', 'filer'].flatMap((part, i) => [
      `${part}.port=${ports[i]}`,
      `${part}.port.grpc=${ports[i + 4]}`,
    ]),
    ...[`ip=${LOOPBACK}`, `ip.bind=${LOOPBACK}`, 's3.port.iceberg=0', 'master.telemetry=false', 'dir=.'],
    ...['s3', 's3.config=s3.json', 's3.localSocket=s3.sock', 'filer.localSocket=filer.sock', 'master.peers=none'],
    ...['filer.saveToFilerLimit=1024', 'volume.max=100', 'volume.minFreeSpace=0', 'master.volumeSizeLimitMB=1024'],
  ];
  const child = spawn(WEED, ['server', ...flags.map((flag) => `-${flag}`)], {
    cwd: folder,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let said = '';
  child.stderr.on('data', (chunk) => (said = (said + chunk).slice(-4000)));
  const exited = once(child, 'close');
  const kill = () => child.kill('SIGKILL');
  process.on('exit', kill);
  const sdk = new S3Client({
    endpoint,
    credentials: admin,
    region: 'us-east-1',
    forcePathStyle: true,
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  t.teardown(async () => {
    sdk.destroy();
    kill();
    await exited;
    rmSync(folder, { recursive: true, force: true });
    // It opens these beside its ports, and no flag moves them.
    for (const [i, part] of ['s3', 'master', 'volume', 'filer'].entries())
      rmSync(`/tmp/seaweedfs-${part}-grpc-${ports[i + 4]}.sock`, { force: true });
  });

  await eventually(() => {
    if (child.exitCode !== null) throw new Error(`weed ended: ${said}`);
    return fetch(`${endpoint}/status`).then(
      (answer) => answer.ok,
      () => false,
    );
  });
  for (const Bucket of buckets) await sdk.send(new CreateBucketCommand({ Bucket }));

  const inTurn = pLimit(16);
  const placeOf = (path) => ({ Bucket: path.split('/')[0], Key: path.slice(path.indexOf('/') + 1) });
  const put = (path, body, fields) =>
    sdk.send(new PutObjectCommand({ ...placeOf(path), Body: Buffer.from(body), ...fields }));
  async function putFile(path, body) {
    const request = http.request(`http://${LOOPBACK}:${ports[3]}/buckets/${path}`, { method: 'PUT' }).end(body);
    const [answer] = await once(request, 'response');
    if (answer.resume().statusCode !== 201) throw new Error(`weed answered ${answer.statusCode} for ${path}`);
  }
  return {
    endpoint,
    admin,
    reader,
    /** These take `bucket/key`. */
    put,
    putAll: (objects) => Promise.all(Object.entries(objects).map(([path, body]) => inTurn(put, path, body))),
    /** For many objects with plain keys: the server's file interface takes them at a fraction of the cost. */
    seed: (paths, body) => Promise.all(paths.map((path) => inTurn(putFile, path, body))),
    remove: (path) => sdk.send(new DeleteObjectCommand(placeOf(path))),
  };
}

/**
 * Each request is noted in `seen`, and put to `spoil`. That may give `{status, body, headers}` to answer in the server's
 * place, `{cutAfter}` or `{stallAfter}` with a count of the body's bytes, or `{edit}` to change the answer's headers.
 */
export async function startProxy(t, target) {
  const agent = new http.Agent({ keepAlive: true });
  const proxy = { seen: [], open: new Set(), spoil: () => undefined };
  const server = http.createServer(async (request, response) => {
    const { method, headers, url } = request;
    const [path, query] = url.split('?');
    const parameters = new URLSearchParams(query);
    const kind = method === 'HEAD' ? 'head' : parameters.has('list-type') ? 'list' : 'get';
    const start = Number(/\d+/.exec(headers.range ?? '0')[0]);
    const noted = { kind, path: decodeURIComponent(path.slice(1)), parameters, start, headers };
    proxy.seen.push(noted);
    proxy.open.add(noted);
    response.on('close', () => proxy.open.delete(noted));

    const { status, body, cutAfter, stallAfter, edit, ...fault } = (await proxy.spoil(noted)) ?? {};
    if (status) return response.writeHead(status, fault.headers).end(body);
    const { hostname, port } = new URL(target);
    const upstream = http.request({ hostname, port, path: url, method, headers, agent }, async (answer) => {
      response.on('close', () => answer.destroy());
      response.writeHead(answer.statusCode, { ...answer.headers, ...edit }).flushHeaders();
      let room = cutAfter ?? stallAfter;
      if (room === undefined) return answer.pipe(response);
      answer.on('data', (chunk) => {
        const part = chunk.subarray(0, room);
        if ((room -= part.length) === 0) answer.destroy();
        response.write(part, () => room === 0 && cutAfter !== undefined && response.socket?.end());
      });
    });
    upstream.on('error', () => response.destroy()).end();
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  t.teardown(() => {
    server.close().closeAllConnections();
    agent.destroy();
  });
  return Object.assign(proxy, { endpoint: `http://${LOOPBACK}:${server.address().port}` });
}

export const s3Error = (status, code, message = '') => ({
  status,
  body: `<?xml version="1.0"?><Error><Code>${code}</Code><Message>${message}</Message></Error>`,
});
