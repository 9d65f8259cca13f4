import t from 'tap';
import { onEachBackend, spansOf, startServer } from './support/server.js';
import { linesOf, needsShared, readShared } from './support/shared-data.js';

const TINY = {
  tableBytes: 1 << 22,
  batchBytes: 3,
  marginBytes: 0,
  segmentBytes: 32,
  frontierSlots: 1,
  ringSlots: 1,
  maxCandidates: 2,
};

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend });
  const usual = server.service.tuning;

  await t.test('rebar.json', { ...needsShared }, async (t) => {
    for (const { name, rules, rulesFile, haystack, count } of JSON.parse(readShared('conformance/rebar.json'))) {
      if (rulesFile) await server.call('PUT', '/v1/rulesets/rebar?format=literals', readShared(rulesFile));
      else await server.put('rebar', ...rules);
      const { hits, summary } = await server.upload('rebar', readShared(haystack));
      t.same(
        [hits.length, summary.hits, summary.status, summary.telemetry.backend],
        [count, count, 'complete', backend],
        name,
      );
    }
  });

  // Cutting and joining are the same code on both backends, and the property tests cut the device's batches too.
  const tunings = { whole: usual, ...(backend === 'cpu' && { 'in pieces of three bytes': TINY }) };
  await t.test(`regex.jsonl, ${Object.keys(tunings).join(' and ')}`, { ...needsShared }, async (t) => {
    const cases = linesOf(readShared('conformance/regex.jsonl', 'utf8')).map((line) => JSON.parse(line));
    const wrong = [];
    const check = async (title, { name, rule, inputBase64, hits }) => {
      const answer = await server.scan([{ id: 'r', ...rule }], [{ base64: inputBase64 }]);
      const found = answer.summary?.status === 'complete' ? spansOf(answer) : answer.text;
      if (JSON.stringify(found) !== JSON.stringify(hits)) wrong.push({ title, name, rule, hits, found });
    };
    for (let i = 0; i < cases.length; i += 2) {
      // Innermost, so that each rule is compiled once.
      for (const [title, tuning] of Object.entries(tunings)) {
        server.service.tuning = tuning;
        await Promise.all(cases.slice(i, i + 2).map((one) => check(title, one)));
      }
    }
    t.ok(cases.length > 1000, `${cases.length} cases`);
    t.same(wrong, []);
  });
});
