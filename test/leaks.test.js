// What the service must let go of. The soak finds such faults; these keep the ones that it has found.
import { execFile } from 'node:child_process';
import { getEventListeners } from 'node:events';
import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import t from 'tap';
import { DEFAULT_LIMITS } from '../dist/src/base/limits.js';
import { malloc } from '../dist/src/base/malloc.js';
import { Compiler } from '../dist/src/compiler/compiler.js';
import { SevenZipRun } from '../dist/src/inputs/archives/seven-zip/run.js';
import { putDataset } from './support/datasets.js';
import { needsAdapter, startServer, TOKEN, TOKEN_RULE } from './support/server.js';

const needsProc = { skip: !existsSync('/proc/self/fd') && 'there is no /proc' };

function openModules() {
  return readdirSync('/proc/self/fd').flatMap((fd) => {
    try {
      return [readlinkSync(`/proc/self/fd/${fd}`)].filter((path) => /\.c?js$/.test(path));
    } catch {
      return [];
    }
  });
}

const needsGlibc = { skip: !process.report.getReport().header.glibcVersionRuntime && 'there is no glibc' };

// An idle service would only keep its memory, without a word.
await t.test("glibc's heaps can be trimmed", needsGlibc, async (t) => {
  t.match(String(await (await malloc()).trim()), /^[01]$/);
});

await t.test('a thread that rests shrinks its heap, and keeps its optimised code and its warnings', async (t) => {
  const script = `
    const { restTimer, stopMemoryReducer } = await import('${new URL('../dist/src/base/rest.js', import.meta.url)}');
    const { getHeapSpaceStatistics } = await import('node:v8');
    stopMemoryReducer();
    const young = () => getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
    const recent = [];
    for (let i = 0; young().space_size < 2 ** 25 || young().space_used_size < 10e6; i++)
      recent[i % 500] = new Array(1000).fill(i);
    recent.length = 0;
    class Brief {
      constructor(value) {
        this.value = value;
      }
    }
    const valueOf = (brief) => brief.value;
    (() => {
      const briefs = Array.from({ length: 20 }, (_, i) => new Brief(i));
      %PrepareFunctionForOptimization(valueOf);
      briefs.forEach(valueOf);
      %OptimizeFunctionOnNextCall(valueOf);
      valueOf(briefs[0]);
    })();
    setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100));
    restTimer();
    const collected = new FinalizationRegistry(() => {
      console.log(%ActiveTierIsTurbofan(valueOf));
    });
    const alive = setInterval(() => {
      if (!collected || young().space_size > 2 ** 22) return;
      console.log(%ActiveTierIsTurbofan(valueOf));
      setTimeout(() => process.emitWarning('later'), 200);
      clearInterval(alive);
    }, 200);
    collected.register({});`;
  const args = ['--allow-natives-syntax', '--input-type=module', '--eval', script];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { timeout: 60_000 });
  t.same(stdout.trim().split('\n'), ['true', 'true']);
  t.same(stderr.match(/\w*Warning: .*/g), ['Warning: later']);
});

await t.test('a thread whose own rest is over collects again when the whole process rests', async (t) => {
  const url = new URL('../dist/src/base/rest.js', import.meta.url);
  const thread = `import('${url}').then(({ restTimer }) => {
    clearTimeout(restTimer());
    const alive = setInterval(() => collected, 1000);
    const collected = new FinalizationRegistry(() => clearInterval(alive));
    collected.register({});
  });`;
  const script = `import('${url}').then(({ restWhenQuiet, stopMemoryReducer }) => {
    stopMemoryReducer();
    new worker_threads.Worker(${JSON.stringify(thread)}, { eval: true }).once('online', restWhenQuiet);
  });`;
  t.same(await promisify(execFile)(process.execPath, ['--eval', script], { timeout: 60_000 }), {
    stdout: '',
    stderr: '',
  });
});

await t.test('V8 has the flag that compacts heaps at rest', async (t) => {
  t.match((await promisify(execFile)(process.execPath, ['--v8-options'])).stdout, '--compact-on-every-full-gc ');
});

await t.test('callers who leave while a compiler thread starts leave no file open', needsProc, async (t) => {
  const compiler = new Compiler(DEFAULT_LIMITS);
  const source = { json: JSON.stringify({ rules: [TOKEN_RULE] }) };
  const controls = Array.from({ length: 8 }, () => new AbortController());
  const compiles = controls.map(({ signal }) => compiler.compile(source, false, signal));
  let isOver = false;
  const outcomes = Promise.allSettled(compiles).then(() => (isOver = true));
  for (const control of controls) {
    do await sleep(5);
    while (!isOver && openModules().length < 4);
    control.abort(new Error('left'));
  }
  await outcomes;

  const patient = new AbortController().signal;
  const later = await Promise.all(compiles.map(() => compiler.compile(source, false, patient)));
  t.equal(later.filter(({ set }) => set).length, 8, 'later callers are served');
  await compiler.close();
  t.strictSame(openModules(), []);
});

await t.test("scans that end while 7-Zip's threads start leave no file open", needsProc, async (t) => {
  const budget = { spend: async (bytes) => bytes, isSpent: false };
  for (let round = 0; round < 3; round++) {
    const runs = Array.from({ length: 6 }, () => new SevenZipRun(['i'], budget, Buffer.alloc(1)));
    let isOver = false;
    const outputs = Promise.all(runs.map((run) => run.output().next())).then(() => (isOver = true));
    for (const run of runs) {
      do await nextTurn();
      while (!isOver && openModules().length < 2);
      run.close();
    }
    await outputs;
  }
  for (let waits = 0; waits < 100 && openModules().length > 0; waits++) await sleep(50);
  t.strictSame(openModules(), []);
});

// Node.js never collects a signal from `AbortSignal.any` that has a listener, even once it has aborted.
await t.test('loading a dataset leaves no listener on its signal', { ...needsAdapter }, async (t) => {
  const server = await startServer(t, { backend: 'gpu', workers: 1 });
  const { service } = server;
  const scan = service.scan.bind(service);
  const signals = [];
  service.scan = (request, signal, ...rest) => (signals.push(signal), scan(request, signal, ...rest));
  t.equal((await putDataset(server, 'a', [{ text: TOKEN }])).body.residentBytes, TOKEN.length);
  t.strictSame(
    signals.map((signal) => getEventListeners(signal, 'abort')),
    [[]],
  );
});
