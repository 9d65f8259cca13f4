/** Takes tasks while this node has room for them, by priority and by turns between keys, and keeps them from being delivered elsewhere. */
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { PRIORITIES, type Priority } from '../../dispatch/hints.js';
import { KeyTurns } from '../jobs/key-turns.js';
import { STOP_PATIENCE_MS } from '../jobs/run.js';
import { STARTS_PER_LEVEL } from '../jobs/turns.js';
import { Displaced } from './claim.js';
import { Outage } from './nats/faults.js';
import { isPaced, WORK_TOPIC, type Lane, type Task } from './nats/work-queue.js';
import type { NodeContext } from './node.js';
import { ShardRun } from './shard-run.js';

/** For each task in hand, a node waits so long before it takes another, so that an idle one gets there first. */
const TAKE_DELAY_MS = 3;
/** Before a task whose end could not be stored is tried again. */
const RETRY_MS = 2000;

interface HeldTask {
  readonly task: Task;
  readonly control: AbortController;
  /** Whether it must run with no other task on this node, and still waits for those to end. */
  isolation: 'none' | 'waiting' | 'alone';
  settled?: Promise<void>;
}

export class TaskRunner {
  private readonly held = new Set<HeldTask>();
  /** The jobs over this node's datasets, which wait here since no other node could take them. */
  private readonly own: { job: string; lane: Lane }[] = [];
  private readonly keys = new KeyTurns();
  /** How many tasks were started since each priority was last looked at. */
  private readonly passed: Record<Priority, number> = { low: 0, normal: 0, high: 0 };
  private readonly events = new EventEmitter().setMaxListeners(0);
  private mayFindTask = true;
  private prefersOwn = false;
  private taking: Promise<void> | undefined;

  constructor(
    private readonly node: NodeContext,
    private readonly stopping: AbortSignal,
  ) {}

  start(): void {
    this.node.storage.link.listen(WORK_TOPIC, () => this.wake());
    this.taking = this.keepTaking();
  }

  /** To be called several times within `--nats-ack-wait`. Nothing announces a task that is due to be delivered again. */
  tick(): void {
    for (const { task } of this.held) task.keep();
    this.wake();
  }

  get jobs(): Set<string> {
    return new Set([...this.held].map(({ task }) => task.job));
  }

  addOwn(job: string, lane: Lane): void {
    this.own.push({ job, lane });
    this.wake();
  }

  /** The job has ended. */
  drop(job: string): void {
    for (const { task, control } of this.held) if (task.job === job) control.abort(new Error('The job has ended'));
  }

  /** Once `stopping` has aborted: hands every task back, at a commit if one comes soon. */
  async stop(): Promise<void> {
    this.wake();
    const timer = setTimeout(() => {
      for (const { control } of this.held) control.abort(this.stopping.reason);
    }, STOP_PATIENCE_MS);
    await this.taking;
    await Promise.all([...this.held].map(async ({ settled }) => settled));
    clearTimeout(timer);
  }

  private wake(): void {
    this.mayFindTask = true;
    this.events.emit('change');
  }

  private hasRoom(): boolean {
    const isOpen = !this.stopping.aborted && [...this.held].every(({ isolation }) => isolation === 'none');
    return isOpen && this.held.size < this.node.host.limits.maxRunningJobs;
  }

  private async keepTaking(): Promise<void> {
    while (!this.stopping.aborted) {
      if (!this.mayFindTask || !this.hasRoom()) {
        await once(this.events, 'change');
        continue;
      }
      if (this.held.size > 0) await sleep(TAKE_DELAY_MS * Math.min(this.held.size, 4));
      this.mayFindTask = false;
      const task = await this.take().catch((err: unknown) => {
        if (!(err instanceof Outage)) this.node.log.error({ err }, 'No task could be taken');
      });
      if (!task) continue;
      this.mayFindTask = true;
      // After an outage, a task may come again to the node that still has it.
      if ([...this.held].some((held) => held.task.job === task.job && held.task.shard === task.shard)) continue;
      if (this.hasRoom()) this.run(task);
      else task.handBack(0);
    }
  }

  private async take(): Promise<Task | undefined> {
    const rank = (priority: Priority): number =>
      this.passed[priority] + STARTS_PER_LEVEL * PRIORITIES.indexOf(priority);
    // Neither kind of task keeps the other waiting for ever.
    this.prefersOwn = !this.prefersOwn;
    const lanes = [...(await this.node.storage.work.keyLanes()), ...this.own.map(({ lane }) => lane)];
    for (const priority of [...PRIORITIES].sort((a, b) => rank(b) - rank(a))) {
      const task = await this.takeAmong(priority, lanes);
      if (task) for (const other of PRIORITIES) this.passed[other]++;
      this.passed[priority] = 0;
      if (task) return task;
    }
    return undefined;
  }

  private async takeAmong(priority: Priority, lanes: readonly Lane[]): Promise<Task | undefined> {
    const keys = new Set([undefined, ...lanes.filter((lane) => lane.priority === priority).map(({ key }) => key)]);
    const inOrder = [...keys].map((key) => ({ priority, key })).sort((a, b) => this.keys.compare(a.key, b.key));
    for (const lane of inOrder.filter((lane) => this.keys.mayStart(lane.key, isPaced(lane)))) {
      const task =
        (this.prefersOwn ? this.takeOwn(lane) : undefined) ??
        (await this.node.storage.work.take(lane)) ??
        this.takeOwn(lane);
      if (task) return task;
    }
    return undefined;
  }

  private takeOwn(lane: Lane): Task | undefined {
    const at = this.own.findIndex((own) => own.lane.priority === lane.priority && own.lane.key === lane.key);
    if (at < 0) return undefined;
    const { job } = this.own.splice(at, 1)[0]!;
    const handBack = (delayMs: number): void => void setTimeout(() => this.addOwn(job, lane), delayMs).unref();
    return { lane, job, shard: 0, keep: () => undefined, finish: () => undefined, handBack };
  }

  private run(task: Task): void {
    const held: HeldTask = { task, control: new AbortController(), isolation: 'none' };
    const controls = { signal: held.control.signal, stopping: this.stopping, beAlone: () => this.isolate(held) };
    this.held.add(held);
    this.keys.start(task.lane.key);
    held.settled = new ShardRun(this.node, task, controls)
      .settle()
      .catch((err: unknown) => {
        if (err instanceof Displaced) return;
        if (!held.control.signal.aborted) this.node.log.error({ job: task.job, err }, 'A task will be tried again');
        task.handBack(RETRY_MS);
      })
      .finally(() => {
        // Also ends the scan's deadline.
        held.control.abort();
        this.held.delete(held);
        this.keys.end(task.lane.key);
        this.wake();
      });
  }

  private async isolate(held: HeldTask): Promise<void> {
    held.isolation = 'waiting';
    while ([...this.held].some(({ isolation }) => isolation !== 'waiting')) {
      await once(this.events, 'change', { signal: held.control.signal });
    }
    held.isolation = 'alone';
  }
}
