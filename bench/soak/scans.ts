/** Scans that are read to their end. */
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { MEDIA_TYPES } from '../../src/protocol/render.js';
import { withHeaders, type Caller } from './caller.js';
import { freshRules, plantedText, RULE_SET } from './content.js';
import {
  archiveUpload,
  denseUpload,
  encodedUpload,
  formUpload,
  listed,
  pathListing,
  plainUpload,
  SCAN_UPLOAD,
  smallListing,
  steering,
  upload,
  type Case,
} from './requests.js';
import { assertAllFound, assertNoneWrong, parseResults } from './results.js';

/** In any of the result formats. */
export async function checkHits(caller: Caller, { request, hits }: Case): Promise<void> {
  const accept = caller.random.pick(MEDIA_TYPES);
  assertAllFound(parseResults(accept, await caller.read(withHeaders(request, { accept }), 200)), hits);
}

export function scanWithFreshRules(caller: Caller): Promise<void> {
  return checkHits(caller, listed('/v1/scan', smallListing(caller), { rules: freshRules(caller.random) }));
}

function scanUpload(make: typeof plainUpload): (caller: Caller) => Promise<void> {
  return (caller) => checkHits(caller, make(caller, SCAN_UPLOAD, steering(caller.random)));
}

function scanTinyUpload(caller: Caller): Promise<void> {
  const { random } = caller;
  const query = random.oneIn(4) ? { reveal: true, context: 2 } : {};
  return checkHits(caller, upload(SCAN_UPLOAD, plantedText(random, 'tiny.txt', random.size(64, 8192)), query));
}

async function readSlowly(caller: Caller): Promise<void> {
  const { request, hits } = denseUpload(caller, SCAN_UPLOAD);
  const accept = caller.random.pick(MEDIA_TYPES);
  const response = await caller.send(withHeaders(request, { accept }), 200);
  await sleep(caller.random.size(50, 1000));
  let body = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    body += chunk;
    await sleep(2);
  }
  assertAllFound(parseResults(accept, body), hits);
}

/** The scan may make it, but must not look complete if it does not. */
async function scanAgainstDeadline(caller: Caller): Promise<void> {
  const { random } = caller;
  const options = { timeoutMs: random.size(1, 100) };
  const { request, hits } = random.oneIn(2)
    ? listed('/v1/scan', pathListing(caller), { ruleset: RULE_SET, options })
    : random.pick([plainUpload, denseUpload, archiveUpload])(caller, SCAN_UPLOAD, options);
  const accept = random.pick(MEDIA_TYPES);
  const response = await caller.send(withHeaders(request, { accept }), 200, 408);
  const body = await text(response);
  if (response.statusCode === 408) return;
  const results = parseResults(accept, body);
  if (results.summary?.status === 'failed') {
    assert.equal(results.summary.error?.code, 'timeout');
    assertNoneWrong(results, hits);
  } else {
    assertAllFound(results, hits);
  }
}

export const SCANS = {
  'tiny upload': [20, scanTinyUpload],
  'listed inputs': [10, (caller: Caller) => checkHits(caller, listed('/v1/scan', smallListing(caller)))],
  'inline rules': [6, scanWithFreshRules],
  paths: [2, (caller: Caller) => checkHits(caller, listed('/v1/scan', pathListing(caller)))],
  upload: [5, scanUpload(plainUpload)],
  'gzip body': [2, scanUpload(encodedUpload)],
  archive: [3, scanUpload(archiveUpload)],
  form: [3, scanUpload(formUpload)],
  'slow reader': [1, readSlowly],
  deadline: [3, scanAgainstDeadline],
} as const;
