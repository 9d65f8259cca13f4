// Lends a service the compiler and render threads, workers and GPU of one that has stopped. New ones spend most of a test warming up.
import { pino } from 'pino';
import { DEFAULT_LIMITS } from '../../dist/src/base/limits.js';
import { Compiler } from '../../dist/src/compiler/compiler.js';
import { startEngine } from '../../dist/src/scan/engine.js';
import { RenderPool } from '../../dist/src/scan/render-pool.js';

const MAX_IDLE_ENGINES = 6;
/** The one that was used last comes first. */
const idle = [];
let compiler, renderers;

/** Returns what ends them. */
export function keepThreads() {
  compiler = new Compiler(DEFAULT_LIMITS);
  renderers = new RenderPool();
  return () => Promise.all([compiler.close(), renderers.close(), ...idle.splice(0).map(end)]);
}

/** For `Service.start`. Nothing unless threads are kept. */
export const warmThreads = () => compiler && { Compiler: WarmCompiler, startEngine: lendEngine };

class WarmCompiler extends Compiler {
  start() {
    return compiler.start();
  }
}

async function end({ backend, spool }) {
  await backend.close();
  await spool.close();
}

function isAtRest({ spool, backend }) {
  const isIdle = ({ pool, ledger }) => pool.available.length === pool.size && ledger.resident === 0;
  return spool.charged === 0 && spool.allocatedBytes === 0 && backend.devices.every(isIdle);
}

async function newEngine(settings, key) {
  const kept = { key };
  // What the backend logs goes to the service that has it.
  const forward = (line) => {
    const { level, msg, ...fields } = JSON.parse(line);
    kept.log?.[pino.levels.labels[level]](fields, msg);
  };
  const log = pino({ level: 'debug', base: undefined, timestamp: false }, { write: forward });
  return Object.assign(kept, await startEngine(settings, log));
}

async function lendEngine(settings, log) {
  const { backend: choice, requireHardware, workers, limits } = settings;
  const key = JSON.stringify([choice, requireHardware, workers, limits.maxSpool, limits.deviceMemoryBudget]);
  const place = idle.findIndex((other) => other.key === key);
  const kept = place < 0 ? await newEngine(settings, key) : idle.splice(place, 1)[0];
  const { backend, spool } = kept;
  kept.log = log;

  async function giveBack() {
    if (!isAtRest(kept)) return end(kept);
    for (const device of backend.devices) for (const emitter of [device, device.pool]) emitter.removeAllListeners();
    idle.unshift(kept);
    await Promise.all(idle.splice(MAX_IDLE_ENGINES).map(end));
  }
  return {
    backend: withClose(backend, () => undefined),
    spool: withClose(spool, giveBack),
    renderers: withClose(renderers, () => undefined),
  };
}

const withClose = (target, close) => new Proxy(target, { get: (_, name) => (name === 'close' ? close : target[name]) });
