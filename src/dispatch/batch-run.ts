/** Runs one batch on a worker, and hands its results, or its setback, to the scans in it. */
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
import { SearchedBatch } from './searched-batch.js';
import { requeue, superviseRun } from './setbacks.js';
import { TIMED_OUT } from './worker.js';

export interface BatchContext {
  readonly batchId: number;
  readonly queuedMs: number;
  readonly timeoutMs: number;
  readonly residentBlocks: ResidentBlocks;
}

/** Its telemetry, what is left to resolve, or nothing if it must run again. */
export type BatchEnd = BatchTelemetry | SearchedBatch | 'unfinished' | undefined;

export async function runBatch(device: Device, batch: Batch, context: BatchContext): Promise<BatchEnd> {
  const { worker, taken, pieces, plan, memory, resident } = batch;
  const lead = taken[0]!.scan;
  const { set, tuning } = lead.options;
  const signals = device.signals.of(set.digest);
  device.signals.noteRun(set.digest);
  lead.history.takenBytes += bytesIn(taken[0]!.pieces);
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
    maySlice: canHandOn(batch) && (resident !== undefined || isWorthCutting(device, batch)),
    handsOn: canHandOn(batch) && !device.resolvers.has(worker),
  };
  const isAbandoned = (): boolean => taken.every(({ scan }) => scan.isAbandoned);
  const owner = plan.textPlace === 'host' ? undefined : device.owner;
  owner?.connect(worker);
  const isOnCard = resident !== undefined && !resident.use.contents;
  const onSearched = isOnCard ? device.pendingSearches.add(signals.deviceMsFor(resident.use.length)) : undefined;
  const [handedOn, large] = [Number(task.handsOn), Number(taken[0]!.size === 'large')];
  device.resolvers.expected += handedOn;
  lead.history.runningLarge += large;
  const done = await superviseRun(worker, isAbandoned, worker.run(task, set, context.timeoutMs, onSearched));
  device.resolvers.expected -= handedOn;
  lead.history.runningLarge -= large;
  onSearched?.();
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
  if (done?.outcome.type === 'sliced') {
    const telemetry = describe(device, batch, done, context);
    const search = { ...done.outcome, task, measures: done.measures, telemetry };
    const whole = resident ? resident.slice : taken[0]!.handOn!(search.places);
    if (whole) return new SearchedBatch(whole, search);
    lead.early!.end(resident!.block, search);
    return 'unfinished';
  }
  if (resident && !resident.slice) {
    taken[0]!.giveBack();
    return 'unfinished';
  }
  if (done?.outcome.type !== 'resolved') {
    requeue(batch, done);
    return undefined;
  }

  const telemetry = describe(device, batch, done, context);
  const { scans } = done.outcome;
  const tableBytes = scans.reduce((total, { table }) => total + byteLengthOf(table), 0);
  taken.forEach((own, i) => {
    // A mate that has no more batches has nothing to learn.
    if (i === 0 || !own.scan.isSpent) own.scan.history.succeeded(pieces, done.measures, tableBytes);
    own.finish(scans[i]!, telemetry);
  });
  return telemetry;
}

function canHandOn({ taken, plan, resident }: Batch): boolean {
  return resident !== undefined || (plan.textPlace !== 'host' && taken.length === 1 && taken[0]!.handOn !== undefined);
}

/**
 * A batch that is read is cut into slices only in the workers' last round. Before that, they do better to feed the card.
 * Where hits are dense throughout, it is better that batches shrink, since each slice may fill a table of its own.
 */
function isWorthCutting({ pool }: Device, { taken, pieces, plan }: Batch): boolean {
  const { scan, size } = taken[0]!;
  const roundBytes = pool.size * bytesIn(pieces);
  if (plan.textPlace !== 'device' && !scan.history.isLight) return false;
  // A batch of small files takes as long as several rounds of large ones.
  return (scan.bytesLeft?.(roundBytes, size === 'small' ? size : undefined) ?? 0) < roundBytes;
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

function describe(
  device: Device,
  { taken, pieces, plan, resident }: Batch,
  done: Done,
  context: BatchContext,
): BatchTelemetry {
  const { measures, report } = done;
  const { topology, workgroupSizeX, workerGroups, hitCapacity } = plan.launch;
  const bytes = resident && !resident.slice ? resident.block.bytes : bytesIn(pieces);
  // Where the kernels gave up on dense hits, the search was part of resolving.
  const sweptMs = plan.textPlace === 'host' && measures.isDense ? measures.ms.resolve : 0;
  // Nothing is read for a block that is on the device.
  const isUploaded = plan.textPlace !== 'host' && measures.ms.read > 0;
  const uploadMs = isUploaded ? device.uploadMs(measures.ms, bytes) : measures.ms.upload;
  const seconds = Math.max(uploadMs + measures.ms.device + sweptMs, 0.001) / 1000;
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
