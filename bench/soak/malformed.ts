/** Requests that must be refused, and good ones with random damage, whose answer may be anything but a 5xx. */
import assert from 'node:assert/strict';
import type { Problem } from '../../src/base/errors.js';
import { KiB } from '../../src/base/limits.js';
import { jsonRequest, withHeaders, type Caller, type Request } from './caller.js';
import { plantedText, RULE_SET } from './content.js';
import { anyRequest, firstBytes, wireOf, write } from './cuts.js';
import type { Random } from './random.js';
import { archiveUpload, encodedUpload, formUpload, JOB_UPLOAD, SCAN_UPLOAD, upload } from './requests.js';
import { parseResults } from './results.js';

const BAD_JSON = ['', '{', '[]', 'null', '{"inputs":', '{"inputs":7}', '{"__proto__":{}}', '['.repeat(50_000)];
const BAD_REGEXES = ['(', '[z-a]', 'a{2000}', '(?<=a)b', '\\1', '\\p{Nothing}', 'a**'];
const BAD_RULE_FILES = { gitleaks: '[[rules]\nid =', regexes: '(\n', literals: '# nothing\n', unknown: 'a\n' };
const BAD_QUERIES = ['timeoutMs=-1', 'timeoutMs=1e99', 'decode=rot13', 'priority=', 'reveal=maybe', 'x=1', 'context=%'];
const BAD_INPUTS = [{}, { text: 1 }, { base64: '%%%' }, { text: 'a', path: 'b' }, { path: '..' }, { dataset: 'none' }];
const BAD_HEADERS: Record<string, string>[] = [
  { accept: 'image/png' },
  { 'content-encoding': 'br' },
  { 'content-encoding': 'gzip' },
  { 'content-type': 'multipart/form-data' },
  { authorization: 'Bearer wrong' },
];
const BAD_HEADS = [
  'NONSENSE\r\n\r\n',
  'GET /%zz HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n',
  'GET /v1/jobs HTTP/1.1\r\nno colon\r\n\r\n',
  'POST /v1/scan HTTP/1.1\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\n',
  `GET /v1/jobs HTTP/1.1\r\nlong: ${'a'.repeat(100 * KiB)}\r\n\r\n`,
];

function truncated(random: Random, request: Request): Request {
  // The last few bytes of a form can be left out.
  return { ...request, body: request.body!.subarray(0, 20 + random.below(request.body!.length - 30)) };
}

function badRequest(caller: Caller): Request {
  const { random } = caller;
  const listedPath = random.pick(['/v1/scan', '/v1/jobs']);
  const uploadPath = random.pick([SCAN_UPLOAD, JOB_UPLOAD]);
  const rules = [{ id: 'bad', regex: random.word() + random.pick(BAD_REGEXES) }];
  const body = plantedText(random, 'refused.txt', random.size(64, 1024 * KiB)).bytes;
  const [format, file] = random.pick(Object.entries(BAD_RULE_FILES));
  return random.pick<() => Request>([
    () => ({ ...jsonRequest('POST', listedPath, {}), body: Buffer.from(random.pick(BAD_JSON)) }),
    () => jsonRequest('POST', listedPath, { ruleset: RULE_SET, inputs: [{ text: 'a' }, random.pick(BAD_INPUTS)] }),
    () => jsonRequest('POST', listedPath, { rules, inputs: [{ path: 'tree' }, { text: body.toString() }] }),
    () => jsonRequest('PUT', '/v1/rulesets/bad', { rules }),
    () => ({ method: 'PUT', path: `/v1/rulesets/bad?format=${format}`, body: Buffer.from(file) }),
    () => ({ method: 'POST', path: `${uploadPath}?${random.pick(BAD_QUERIES)}`, body }),
    () => ({ method: 'POST', path: `${uploadPath}-${random.word()}`, body }),
    () => withHeaders({ method: 'POST', path: SCAN_UPLOAD, body }, random.pick(BAD_HEADERS)),
    () => truncated(random, formUpload(caller, uploadPath).request),
    () => truncated(random, encodedUpload(caller, uploadPath).request),
    () => ({ method: random.pick(['GET', 'DELETE']), path: `/v1/jobs/${random.word()}` }),
  ])();
}

async function sendBadRequest(caller: Caller): Promise<void> {
  const request = badRequest(caller);
  const { code } = await caller.json<Problem>(request, 400, 401, 403, 404, 406, 413, 415, 422);
  assert.ok(code, `the refusal of ${request.method} ${request.path} has no code`);
}

async function sendBrokenArchive(caller: Caller): Promise<void> {
  const { request } = archiveUpload(caller, SCAN_UPLOAD);
  const body = request.body!.subarray(0, 50 + caller.random.below(request.body!.length >> 2));
  const { summary } = parseResults('application/json', await caller.read({ ...request, body }, 200));
  assert.equal(summary?.status, 'partial', `the first ${body.length} bytes of ${request.path} looked whole`);
}

function damaged(random: Random, bytes: Buffer): Buffer {
  const copy = Buffer.from(bytes);
  // Most of a body's structure is near its ends.
  for (let left = random.size(1, 8); left > 0; left--) {
    const distance = random.size(1, copy.length) - 1;
    copy[random.oneIn(2) ? distance : copy.length - 1 - distance] = random.below(256);
  }
  return copy;
}

async function sendDamagedBody(caller: Caller): Promise<void> {
  const request = anyRequest(caller);
  await caller.read({ ...request, body: damaged(caller.random, request.body!) });
}

async function sendBadHttp(caller: Caller): Promise<void> {
  const { random } = caller;
  const { request } = upload(random.pick([SCAN_UPLOAD, JOB_UPLOAD]), plantedText(random, 'a.txt', 256));
  const chunked = caller
    .headOf(request)
    .toString()
    .replace(/content-length: \d+/, 'transfer-encoding: chunked');
  const isCertain = random.oneIn(2);
  const bytes = isCertain
    ? Buffer.from(random.pick([...BAD_HEADS, `${chunked}5\r\nhello\r\nnot a size\r\n`]))
    : damaged(random, wireOf(caller, request));
  const socket = await caller.connect();
  // Damage may leave the service waiting for more.
  const [answer] = await Promise.all([firstBytes(socket, isCertain ? 60_000 : 200), write(socket, bytes)]);
  socket.destroy();
  assert.doesNotMatch(answer, isCertain ? /^HTTP\/1.1 [^4]/ : /^HTTP\/1.1 5/);
}

export const MALFORMED = {
  'bad request': [12, sendBadRequest],
  'broken archive': [2, sendBrokenArchive],
  'damaged body': [5, sendDamagedBody],
  'bad HTTP': [4, sendBadHttp],
} as const;
