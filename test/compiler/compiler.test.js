import t from 'tap';
import { DEFAULT_LIMITS, KiB } from '../../dist/src/base/limits.js';
import { Compiler } from '../../dist/src/compiler/compiler.js';
import { WorkClock } from '../../dist/src/compiler/work-clock.js';
import { TOKEN_RULE } from '../support/server.js';

const never = new AbortController().signal;
const sourceOf = (rules, padding = 0) => ({ json: JSON.stringify({ rules }) + ' '.repeat(padding) });
const COSTLY = Array.from({ length: 200 }, (_, i) => ({ id: `r${i}`, regex: `\\pL{200}${i}` }));

function start(t, limits) {
  const compiler = new Compiler({ ...DEFAULT_LIMITS, ...limits });
  t.teardown(() => compiler.close());
  return compiler;
}

for (const [size, padding] of Object.entries({ small: 0, large: 600 * KiB })) {
  await t.test(`a ${size} set's compile ends when its caller leaves, and others go on`, async (t) => {
    const compiler = start(t);
    const compile = (rules, signal = never) => compiler.compile(sourceOf(rules, padding), false, signal);
    const control = new AbortController();
    const costly = compile(COSTLY, control.signal).catch((error) => error);
    const { set } = await compile([TOKEN_RULE]);
    t.type(set.tables.buffer, SharedArrayBuffer);
    control.abort(new Error('left'));
    t.equal(await costly, control.signal.reason);
    await t.rejects(compile([{ id: 'open', regex: '(' }]), { code: 'invalid_rules', errors: [{ ruleId: 'open' }] });
  });

  await t.test(`a ${size} set's compile has a timeout`, async (t) => {
    const compiling = start(t, { compileTimeout: 1 }).compile(sourceOf(COSTLY, padding), false, never);
    await t.rejects(compiling, { code: 'rules_too_costly', message: /--compile-timeout/ });
  });
}

await t.test('a thread that is ended while it loads does not take the process along', async (t) => {
  const compiling = [20, 40, 60, 90, 130, 180].map((compileTimeout) =>
    start(t, { compileTimeout }).compile(sourceOf(COSTLY), false, never),
  );
  await Promise.all(compiling.map((one) => t.rejects(one, { code: 'rules_too_costly' })));
});

await t.test('waits for a core do not count towards the timeout', async (t) => {
  /** Each reading is a second later, of which the process ran for `cpuMs`. Gives the reading that ended the task. */
  async function readingsUntilTimeout(cpuMs, others = 0) {
    let readings = 0;
    const clock = new WorkClock(() => ({ wallMs: 1000 * ++readings, cpuMs: cpuMs * readings }));
    const stops = Array.from({ length: others }, () => clock.start(1e9, () => undefined));
    const before = readings;
    await new Promise((resolve) => stops.push(clock.start(4, resolve)));
    for (const stop of stops) stop();
    return readings - before - 1;
  }
  t.equal(await readingsUntilTimeout(4), 1);
  t.equal(await readingsUntilTimeout(1), 4, 'the machine is busy');
  t.ok((await readingsUntilTimeout(4, 1)) >= 2, 'another task takes half');
});
