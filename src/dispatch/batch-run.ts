/** Runs one batch on a worker, and hands its results, or its setback, to the scans in it. */
import { ServiceError } from '../base/errors.js';
import { MiB } from '../base/limits.js';
import { withoutUpload } from '../policy/roofline.js';
import { byteLengthOf } from '../protocol/hit-table.js';
import { packPieces } from '../protocol/piece-list.js';
import { bytesIn } from '../protocol/piece.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { BatchTask, Done, Refused } from '../protocol/worker.js';
import type { Batch } from './batcher.js';
import type { Device } from './device.js';
import type { Owner } from './owner.js';
import type { ResidentBlocks } from './resident-blocks.js';
import { TIMED_OUT, type Worker } from './worker.js';

export const MAX_WORKERS_LOST = 3;
/** A worker still busy with cancelled work after this long is ended, since a search cannot be interrupted. */
const CANCEL_GRACE_MS = 1500;
const TIMEOUT_EXCESS = 4;

export interface BatchContext {
  readonly batchId: number;
  readonly queuedMs: number;
  readonly timeoutMs: number;
  readonly residentBlocks: ResidentBlocks;
}

export function workersLost(): ServiceError {
  return new ServiceError('worker_failed', `The work ended ${MAX_WORKERS_LOST} workers; see the service log.`);
}

/** Resolves with nothing if the worker ends; the pool logs why. */
export async function superviseRun<T>(
  worker: Worker,
  isAbandoned: () => boolean,
  running: Promise<T>,
): Promise<T | undefined> {
  let wasAbandoned = false;
  const timer = setInterval(() => {
    if (wasAbandoned) worker.kill('its work was cancelled');
    wasAbandoned = isAbandoned();
  }, CANCEL_GRACE_MS);
  const result = await running.catch(() => undefined);
  clearInterval(timer);
  return result;
}

/** Resolves with its telemetry, or with nothing if its pieces were given back to run again. */
export async function runBatch(
  device: Device,
  batch: Batch,
  context: BatchContext,
): Promise<BatchTelemetry | undefined> {
  const { worker, taken, pieces, plan, memory, resident } = batch;
  const lead = taken[0]!.scan;
  const { set, tuning } = lead.options;
  const signals = device.signals.of(set.digest);
  device.signals.noteRun(set.digest);
  signals.previousTopology = plan.unhinted.topology;

  const task: BatchTask = {
    type: 'batch',
    pieces: packPieces(pieces),
    pieceCounts: taken.map((own) => own.pieces.length),
    tuning,
    launch: plan.launch,
    memory,
    textPlace: plan.textPlace,
    block: resident?.use,
  };
  const isAbandoned = (): boolean => taken.every(({ scan }) => scan.isAbandoned);
  const owner = plan.textPlace === 'host' ? undefined : device.owner;
  owner?.connect(worker);
  const done = await superviseRun(worker, isAbandoned, worker.run(task, set, context.timeoutMs));
  // A running dispatch cannot be cancelled.
  if (worker.endReason === TIMED_OUT) owner?.kill(TIMED_OUT);
  const refused = done?.outcome.type === 'refused' ? done.outcome : undefined;
  if (owner && owner === device.owner) {
    // Once it has run, a file that could not be read is the only reason for a block not to be there.
    if (resident && done && !refused && !done.report.isBlockLoaded) resident.block.isUnusable = true;
    if (resident) context.residentBlocks.end(resident.block, done?.report.isBlockLoaded ?? false);
    if (refused?.cause === 'memory') device.ledger.close(worker);
    else if (done && device.pool.workers.has(worker)) device.ledger.settle(worker, done.report.deviceBytes);
  }
  if (refused) {
    await retry(device, batch, refused, owner!);
    return undefined;
  }
  if (done) {
    const { sampledRules, isSpecialFaster, compileError: reason } = done.report;
    signals.observe(resident?.block.bytes ?? bytesIn(pieces), done.measures, sampledRules);
    if (isSpecialFaster !== undefined && !signals.verdicts.has(plan.launch.topology)) {
      signals.verdicts.set(plan.launch.topology, isSpecialFaster);
      if (reason) device.log.warn({ reason }, 'A specialised kernel does not compile, so the generic one runs');
    }
  }
  if (done?.outcome.type !== 'resolved') {
    requeue(batch, done);
    return undefined;
  }

  const telemetry = describe(device, batch, done, context);
  const { scans } = done.outcome;
  const tableBytes = scans.reduce((total, { table }) => total + byteLengthOf(table), 0);
  taken.forEach((own, i) => {
    own.scan.history.succeeded(pieces, done.measures, tableBytes);
    own.finish(scans[i]!, telemetry);
  });
  return telemetry;
}

/** The batch was not at fault, so it runs again as it is, on the CPU if need be. */
async function retry(device: Device, { taken }: Batch, refused: Refused, owner: Owner): Promise<void> {
  if (refused.cause === 'memory') device.backOff(refused.heldBytes);
  if (refused.cause === 'owner') await owner.ended;
  for (const own of taken) {
    const { history } = own.scan;
    own.giveBack();
    history.requeues++;
    if (refused.cause === 'owner') (history.ownersLost ??= new Set()).add(owner);
    history.lacksExchange ||= refused.cause === 'exchange';
  }
}

function requeue({ worker, taken, pieces }: Batch, done: Done<BatchTask> | undefined): void {
  const crowded = done?.outcome.type === 'crowded' && { ...done.outcome, measures: done.measures };
  // A block cannot be cut smaller, and one that ended its worker is not trusted again in this scan.
  const leavesBlock = !crowded || crowded.excess > 1;
  for (const own of taken) {
    const { scan } = own;
    const { history } = scan;
    own.giveBack(leavesBlock);
    history.requeues++;
    // A shared batch that only needs more room gets one more try as it is.
    const mayShareAgain = crowded && crowded.excess <= 1 && history.requeues === 1;
    if (taken.length > 1 && !mayShareAgain) history.isIsolated = true;
    else if (crowded) history.overflowed(pieces, crowded.measures, crowded.excess);
    else if (history.lostWorker(pieces) >= MAX_WORKERS_LOST) scan.fail(workersLost());
    else if (worker.endReason === TIMED_OUT) history.shrink(pieces, TIMEOUT_EXCESS);
  }
}

function describe(device: Device, { taken, pieces, plan }: Batch, done: Done, context: BatchContext): BatchTelemetry {
  const { measures, report } = done;
  const { topology, workgroupSizeX, workerGroups, hitCapacity } = plan.launch;
  const bytes = bytesIn(pieces);
  // Where the kernels gave up on dense hits, the search was part of resolving.
  const sweptMs = plan.textPlace === 'host' && measures.isDense ? measures.ms.resolve : 0;
  const seconds = Math.max(measures.ms.upload + measures.ms.device + sweptMs, 0.001) / 1000;
  // Nothing is read for a block that is on the device.
  const isUploaded = plan.textPlace !== 'host' && measures.ms.read > 0;
  const roofline = isUploaded || device.kind === 'cpu' ? device.roofline : withoutUpload(device.roofline);
  return {
    batchId: context.batchId,
    backend: plan.textPlace === 'host' ? 'cpu' : 'gpu',
    device: device.info.name,
    jobs: taken.length,
    bytes,
    frontier: measures.frontier,
    survivors: measures.survivors,
    requeues: Math.max(...taken.map(({ scan }) => scan.history.requeues)),
    request: plan.request,
    recommendation: plan.recommendation,
    launched: { topology, executionMode: report.executionMode, workgroupSizeX, workerGroups, hitCapacity },
    ms: { ...measures.ms, queued: context.queuedMs },
    roofline: { ...roofline, achieved: bytes / MiB / seconds },
  };
}
