/** Has the threads list the folders that a walk will come to next, so that it seldom waits. */
import { fileCountOf, FILES_PER_INPUT } from '../../protocol/file-list.js';
import type { Listing, Step } from '../../protocol/listing.js';
import { PORTION } from '../folders/list.js';
import { addThread, MAX_THREADS, startTask } from '../thread-pool.js';

/** A step of the walk, which becomes its entries once it is listed. */
export class Branch<Entry> {
  state: 'new' | 'asked' | 'dropped' = 'new';
  entries: (Entry | Branch<Entry>)[] | undefined;
  /** The memory that its entries take, counted in inputs. */
  weight = 0;

  constructor(
    readonly step: Step,
    readonly name: string,
    /** Its place among its parent's entries, after that of each ancestor. */
    readonly place: readonly number[],
    /** It is reached through a link, and may turn out to be a repeat. */
    readonly isLinked: boolean,
  ) {}
}

const MAX_ENTRIES_AHEAD = 32_768;
const MAX_STEPS_PER_TASK = 24;
const MAX_DEEP_STEPS_PER_TASK = 4;
/** The first steps are short, so that every thread soon has one. */
const MAX_QUOTA = 1536;
const MAX_TASKS = 2 * MAX_THREADS;
/** A small tree is listed before a second thread could start. */
const ENTRIES_FOR_ONE_THREAD = 2048;
const ENTRIES_PER_THREAD = 512;

export class Lister<Entry> {
  /** Not yet asked for. The walk comes to the last one first. */
  private wanted: Branch<Entry>[] = [];
  private entriesAhead = 0;
  private listed = 0;
  private nextThreadAt = ENTRIES_FOR_ONE_THREAD;
  private tasks = 0;
  private error: Error | undefined;
  private wake = (): void => undefined;

  constructor(
    private readonly hidden: readonly string[],
    private readonly expand: (branch: Branch<Entry>, listing: Listing) => (Entry | Branch<Entry>)[],
  ) {}

  async entriesOf(branch: Branch<Entry>): Promise<(Entry | Branch<Entry>)[]> {
    if (branch.state === 'new') this.ask([branch, ...this.takeWanted(branch)]);
    while (!branch.entries) {
      if (this.error) throw this.error;
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
    this.entriesAhead -= branch.weight;
    this.runAhead();
    return branch.entries;
  }

  /** Forgets a branch that the walk will not enter. */
  drop(branch: Branch<Entry>): void {
    const pending = [branch];
    for (let next = pending.pop(); next; next = pending.pop()) {
      next.state = 'dropped';
      this.entriesAhead -= next.weight;
      for (const entry of next.entries ?? []) if (entry instanceof Branch) pending.push(entry);
    }
  }

  stop(): void {
    this.entriesAhead = Infinity;
  }

  private runAhead(): void {
    while (this.tasks < MAX_TASKS && this.entriesAhead < MAX_ENTRIES_AHEAD && this.wanted.length > 0) {
      const branches = this.takeWanted();
      if (branches.length > 0) this.ask(branches);
    }
  }

  private takeWanted(except?: Branch<Entry>): Branch<Entry>[] {
    const most = this.wanted.at(-1)?.step.isDeep ? MAX_DEEP_STEPS_PER_TASK : MAX_STEPS_PER_TASK;
    const count = Math.min(most, Math.ceil(this.wanted.length / MAX_THREADS));
    const taken = this.wanted.splice(this.wanted.length - count).reverse();
    return taken.filter((branch) => branch.state === 'new' && branch !== except);
  }

  private ask(branches: Branch<Entry>[]): void {
    for (const branch of branches) branch.state = 'asked';
    this.tasks++;
    const quota = Math.min(MAX_QUOTA, Math.max(PORTION, this.listed / 2));
    startTask({ type: 'list', steps: branches.map(({ step }) => step), quota, hidden: this.hidden }, 'short', {
      onReport: (report) => {
        try {
          if (report.type === 'listed') report.listings.forEach((listing, i) => this.accept(branches[i]!, listing));
        } catch (error) {
          this.error ??= error as Error;
        }
      },
      onEnd: (error) => {
        this.error ??= error;
        this.tasks--;
        if (!this.error) this.runAhead();
        this.wake();
      },
    });
  }

  private accept(branch: Branch<Entry>, listing: Listing): void {
    if (branch.state === 'dropped') return;
    branch.entries = this.expand(branch, listing);
    const items = 'fault' in listing ? [] : listing.items;
    const count = items.reduce((total, item) => total + ('facts' in item ? fileCountOf(item) : 1), 0);
    branch.weight = Math.max(branch.entries.length, Math.ceil(count / FILES_PER_INPUT));
    this.entriesAhead += branch.weight;
    this.want(branch.entries.filter((entry): entry is Branch<Entry> => entry instanceof Branch && !entry.isLinked));
    for (this.listed += count; this.nextThreadAt <= this.listed; this.nextThreadAt += ENTRIES_PER_THREAD) addThread();
  }

  /** Siblings, in order. */
  private want(branches: Branch<Entry>[]): void {
    if (branches.length === 0) return;
    let [low, high] = [0, this.wanted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (comesBefore(this.wanted[middle]!.place, branches[0]!.place)) high = middle;
      else low = middle + 1;
    }
    const sooner = this.wanted.splice(low);
    for (const branch of [...branches.reverse(), ...sooner]) this.wanted.push(branch);
  }
}

function comesBefore(a: readonly number[], b: readonly number[]): boolean {
  const at = a.findIndex((place, i) => place !== b[i]);
  return at < 0 || a[at]! < (b[at] ?? -1);
}
