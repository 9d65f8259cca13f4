/** Scans in this process. */
import { availableParallelism } from 'node:os';
import { Readable } from 'node:stream';
import type { Logger } from 'pino';
import { asError } from '../../base/errors.js';
import { MiB } from '../../base/limits.js';
import { optimiseLater } from '../../base/steady.js';
import type { Inputs } from '../../inputs/input.js';
import type { UploadContext } from '../../inputs/uploads/upload.js';
import type { Hit } from '../../protocol/hit.js';
import type { Skip } from '../../protocol/skip.js';
import type { BatchTelemetry } from '../../protocol/telemetry.js';
import type { RuleSet } from '../../rules/rule-set.js';
import { startEngine, type ScannerSettings } from '../../scan/engine.js';
import type { Scanner } from '../../scan/scanner.js';
import { notify } from '../terminal.js';
import type { ScanFlags } from './flags.js';
import { GpuDemand } from './gpu-demand.js';
import type { ChosenRules } from './rules.js';
import { LARGE_BYTES, sizeOf, type ReportEvent, type Round, type Runner, type Workload } from './workload.js';

/** Less than this is scanned sooner than another worker would start. */
const BYTES_PER_WORKER = 8 * MiB;
/** The hits of less than this are rendered sooner than a thread for them would start. */
const MIN_THREAD_BYTES = MiB;
/** It leaves V8's flags alone, since the next thread starts more slowly after a change. */
const SHORT_SCAN_MS = 100;

interface Started {
  readonly scanner: Scanner;
  readonly set: RuleSet;
  readonly close: () => Promise<void>;
}

export async function startScanner(
  rules: ChosenRules,
  flags: ScanFlags,
  expectedBytes: number,
  demand: GpuDemand,
): Promise<Started> {
  const settings = { ...settingsFor(flags, expectedBytes), gpuWanted: demand.wanted };
  // The workers start while the rest of the code loads and the compiler runs.
  const compiling = setOf(rules, flags);
  const loading = import('../../scan/scanner.js');
  const [engine, compiled] = await Promise.allSettled([startEngine(settings, engineLog()), compiling]);
  if (engine.status === 'rejected') throw asError(engine.reason);
  const scanner = new (await loading).Scanner(settings, engine.value);
  if (expectedBytes < MIN_THREAD_BYTES) scanner.renderers.size = 0;
  scanner.queue.on('batch', ({ bytes }) => demand.scanned(bytes));
  const timer = setTimeout(optimiseLater, SHORT_SCAN_MS).unref();
  function close(): Promise<void> {
    clearTimeout(timer);
    demand.close();
    return scanner.close();
  }
  if (compiled.status === 'rejected') {
    await close();
    throw asError(compiled.reason);
  }
  return { scanner, set: compiled.value, close };
}

export async function startRunner(
  rules: ChosenRules,
  flags: ScanFlags,
  workload: Pick<Workload, 'expectedBytes'>,
): Promise<Runner> {
  const demand = new GpuDemand();
  const { scanner, set, close } = await startScanner(rules, flags, workload.expectedBytes, demand);
  const { findNotes } = await import('../../rules/rule-set.js');
  return {
    notesOf: (ruleId, ruleset) => findNotes(set, ruleId, ruleset),
    async *scan(targets, options, signal) {
      const inputs = inputsOf(targets, scanner.uploads, demand);
      const output = { mediaType: 'application/x-ndjson', isOrdered: true } as const;
      const scan = scanner.scan({ set, setName: rules.name, inputs, options, hints: {}, output }, signal);
      for await (const lines of scan.output()) yield* eventsIn(lines);
      return scan.summarize();
    },
    close,
  };
}

async function setOf(rules: ChosenRules, flags: ScanFlags): Promise<RuleSet> {
  if (rules.set) return rules.set;
  const shipped = rules.file ? undefined : (await import('../../compiler/shipped.js')).shippedSet(rules.name);
  return shipped ?? (await import('./compile.js')).compileChosen(rules, flags);
}

function* eventsIn(lines: Buffer): Generator<ReportEvent> {
  // One array without `seq` is parsed several times faster than each line by itself and then copied.
  const text = `\n${lines.toString().trimEnd()}`.replace(/\n\{"seq":\d+,(?:"type":"hit",)?/g, ',{');
  let hits: Hit[] = [];
  for (const event of JSON.parse(`[${text.slice(1)}]`) as { type?: 'skip' | 'telemetry' }[]) {
    if (event.type === undefined) {
      hits.push(event as Hit);
      continue;
    }
    if (hits.length > 0) yield { type: 'hits', hits };
    hits = [];
    const { type, ...fields } = event;
    yield type === 'skip' ? { type, skip: fields as Skip } : { type, batch: fields as BatchTelemetry };
  }
  if (hits.length > 0) yield { type: 'hits', hits };
}

function settingsFor(flags: ScanFlags, expectedBytes: number): ScannerSettings {
  const isLarge = expectedBytes >= LARGE_BYTES;
  const enough = Math.min(availableParallelism(), Math.max(1, Math.ceil(expectedBytes / BYTES_PER_WORKER)));
  return {
    backend: flags.backend === 'auto' && !isLarge ? 'cpu' : flags.backend,
    workers: flags.workers ?? (isLarge ? undefined : enough),
    spoolDir: flags.spoolDir,
    fingerprintKey: flags.fingerprintKey,
    limits: flags,
  };
}

/** The engine logs little, and loading a real logger would be a good part of a small scan's time. */
function engineLog(): Logger {
  const warn = ({ reason }: { reason?: string }, message: string): void =>
    notify('warning', reason ? `${message}: ${reason}` : message);
  const ignore = (): void => undefined;
  return { error: warn, warn, info: ignore, debug: ignore } as unknown as Logger;
}

export async function* inputsOf(targets: Round['targets'], uploads: UploadContext, demand: GpuDemand): Inputs {
  for await (const target of targets) {
    demand.listed(sizeOf(target));
    if (target.type !== 'stream') {
      yield target;
      continue;
    }
    const { Upload } = await import('../../inputs/uploads/upload.js');
    const stream = Readable.from(target.chunks, { objectMode: false });
    const content = new Upload(stream, uploads);
    yield { type: 'input', name: target.name, index: target.index, content };
    await content.settled;
    if (stream.errored) throw stream.errored;
  }
}
