/** A worker's use of the GPU: has the owner upload a batch and run the kernels, and judges whether everything fitted. */
import type { MessagePort } from 'node:worker_threads';
import type { Bounds } from '../protocol/batch-layout.js';
import { LINE_SEGMENTS, mostFrontier, type Launch, type MemoryPlan } from '../protocol/launch.js';
import type { SearchAnswer, SearchRequest, Upload } from '../protocol/owner.js';
import {
  crowded,
  type BlockUse,
  type Crowded,
  type DeviceReport,
  type Measures,
  type Refused,
} from '../protocol/worker.js';
import type { BatchText, TextRange } from './batch-text.js';
import { ExchangeError, type Exchange } from './exchange.js';
import type { Candidates, Search } from './finder.js';
import { countsOfBlock } from './line-counts.js';
import { shapeOf } from './shape.js';

export interface DeviceSearch extends Search, Bounds {
  readonly launch: Launch;
  readonly memory: MemoryPlan;
  /** It is read only if it comes with its contents. */
  readonly block: BlockUse | undefined;
  readonly text: BatchText;
}

type Answer = SearchAnswer | Refused;

const OWNER_ENDED: Refused = { type: 'refused', cause: 'owner' };

export class DeviceFinder {
  private onAnswer: ((answer: Answer) => void) | undefined;
  private hasEnded = false;

  constructor(
    private readonly port: MessagePort,
    private readonly exchange: Exchange,
    private readonly onStep: () => void,
  ) {
    port.on('message', (answer: Answer) => this.onAnswer?.(answer));
    port.on('close', () => {
      this.hasEnded = true;
      this.onAnswer?.(OWNER_ENDED);
    });
  }

  async find(search: DeviceSearch, measures: Measures, report: DeviceReport): Promise<Candidates | Crowded | Refused> {
    const { launch, block, maxCandidates } = search;
    const { frontierSlots, hitCapacity } = launch;
    const answer = await this.search(search, measures, report).catch((error: unknown): Refused => {
      if (error instanceof ExchangeError) return { type: 'refused', cause: 'exchange' };
      throw error;
    });
    if (answer.type === 'refused') return answer;
    // Other batches run without the pieces that could not be read.
    if (block && search.text.faults.length > 0) return crowded(1);
    const found = answer.found!;
    const { segmentBytes } = search.tuning;
    const counts = block
      ? countsOfBlock(block, segmentBytes, block.contents && found.segments)
      : { segments: found.segments, segmentBytes: LINE_SEGMENTS * segmentBytes };
    report.isBlockLoaded = true;

    // Only the stored part of the frontier was verified.
    const verifiedShare =
      found.queued > frontierSlots ? (found.inline + frontierSlots) / (found.inline + found.queued) : 1;
    measures.frontier = found.queued + found.inline;
    measures.survivors = Math.ceil(found.survivors / verifiedShare);
    report.sampledRules = found.sampledRules;
    if (found.wasCutShort && maxCandidates === Infinity) throw new Error('The driver ended a kernel early');
    if (found.wasCutShort) return crowded(2);
    const excess = Math.max(
      measures.survivors / maxCandidates,
      found.queued / mostFrontier(maxCandidates, block?.length),
    );
    if (excess > 1 || found.queued > frontierSlots || found.survivors > hitCapacity) return crowded(excess);
    return { type: 'candidates', pairs: found.pairs, marks: found.marks, ...counts };
  }

  private async search(search: DeviceSearch, measures: Measures, report: DeviceReport): Promise<Answer> {
    const { set, launch, memory, length, anchorEnd, stepLimit, hasMarks, block, text } = search;
    const countsLines = block ? block.contents !== undefined : search.countsLines;
    const { segmentBytes, denseLanes, screenedBytes } = search.tuning;
    const run = {
      launch,
      length,
      anchorEnd,
      stepLimit,
      segmentBytes,
      denseLanes,
      countsLines,
      hasMarks,
      screensRuns: length >= screenedBytes,
    };
    const common = { type: 'search' as const, memory, shape: shapeOf(set), block: block && { key: block.key, length } };

    const send = async (uploads: Iterable<Upload | undefined>): Promise<Answer> => {
      let answer!: Answer;
      for (const upload of uploads) {
        const isLast = !upload || (upload.target === 'text' && upload.to === length);
        answer = await this.ask({ ...common, upload, run: isLast ? run : undefined });
        if (answer.type === 'refused') break;
        for (const stage of ['read', 'upload', 'device'] as const) measures.ms[stage] += answer.ms[stage];
        Object.assign(report, answer.report);
        if (answer.type !== 'done') break;
        if (!isLast && upload.target === 'text') this.onStep();
      }
      return answer;
    };
    const sendText = (ranges?: readonly TextRange[]): Promise<Answer> =>
      send(block && !block.contents ? [undefined] : this.exchange.uploads('text', length, text.write, ranges));

    let answer = await sendText(text.ranges);
    if (answer.type === 'lacks-tables') {
      const bytes = new Uint8Array(set.tables.buffer, set.tables.byteOffset, set.tables.byteLength);
      const { read } = measures.ms;
      answer = await send(
        this.exchange.uploads('tables', bytes.length, (target, at) =>
          target.set(bytes.subarray(at, at + target.length)),
        ),
      );
      // That stage is about inputs, and stays 0 for a block that is on the device.
      measures.ms.read = read;
      if (answer.type === 'done') answer = await sendText(text.ranges);
    }
    if (answer.type === 'unread') answer = await sendText();
    return answer.type === 'refused' || answer.found ? answer : { type: 'refused', cause: 'exchange' };
  }

  private ask(request: SearchRequest): Promise<Answer> {
    return new Promise((resolve) => {
      this.onAnswer = resolve;
      if (this.hasEnded) resolve(OWNER_ENDED);
      else this.port.postMessage(request);
    });
  }
}
