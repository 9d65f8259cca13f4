import t from 'tap';
import { PlanRequest, PlanResult } from '../../dist/routes/schemas/planning.js';
import { startServer } from '../support/server.js';
import { linesOf, needsShared, readShared } from '../support/shared-data.js';

const { call } = await startServer(t, { workers: 1 });
const plan = (request) => call('POST', '/v1/plan', request);

await t.test('every vector of the original gives the same answer', { ...needsShared }, async (t) => {
  const vectors = linesOf(readShared('spec/launch-policy.vectors.jsonl', 'utf8')).map((line) => JSON.parse(line));
  const answers = [];
  for (const { request } of vectors) {
    const { status, body } = await plan(request);
    answers.push({ request, ...(status === 422 ? { error: body.code } : body) });
  }
  t.strictSame(answers, vectors);
});

await t.test('the documented example is true', async (t) => {
  t.strictSame((await plan(PlanRequest.examples[0])).body, PlanResult.examples[0]);
});

await t.test('only the queue length is needed', async (t) => {
  const { status, body } = await plan({ queueLen: 65 });
  t.equal(status, 200);
  t.has(body.recommendation, { workerGroups: 255, hitCapacity: 65_536, topology: 'dense_frontier' });
});

await t.test('a launch over the budget is refused with both numbers', async (t) => {
  const { status, body } = await plan({ queueLen: 1, config: { deviceMemoryBudgetBytes: 1000 } });
  t.equal(status, 422);
  t.match(body, { code: 'budget_exceeded', detail: /1048600.*1000/ });
});

await t.test('a bad request names its field', async (t) => {
  const limits = { maxComputeWorkgroupsPerDimension: 1, maxComputeInvocationsPerWorkgroup: 1 };
  const cases = [
    ['queueLen', { queueLen: undefined }],
    ...[-1, 1.5, '1', 2 ** 32].map((queueLen) => ['queueLen', { queueLen }]),
    ['extra', { extra: 1 }],
    ['extra', { config: { extra: 1 } }],
    ['extra', { limits: { ...limits, extra: 1 } }],
    ['maxComputeInvocationsPerWorkgroup', { limits: { maxComputeWorkgroupsPerDimension: 1 } }],
    ['memoryPressureBps', { config: { memoryPressureBps: 2 ** 16 } }],
    ['residentDeviceBytes', { config: { residentDeviceBytes: 2 ** 53 } }],
    ['previousTopology', { previousTopology: 'dense' }],
  ];
  for (const [field, request] of cases) {
    const { body } = await plan({ queueLen: 1, ...request });
    t.match(body, { status: 400, code: 'invalid_request', detail: field }, JSON.stringify(request));
  }
});
