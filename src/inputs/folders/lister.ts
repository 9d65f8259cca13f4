/** Has the threads list the folders that a walk will come to next, so that it seldom waits. */
import { addThread, MAX_THREADS, startTask } from '../threads/pool.js';
import { FACTS_PER_ENTRY, type Listing, type Step } from './list.js';

/** A step of the walk, which becomes its entries once it is listed. */
export class Branch<Entry> {
  state: 'new' | 'asked' | 'dropped' = 'new';
  entries: (Entry | Branch<Entry>)[] | undefined;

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
const MAX_TASKS = 2 * MAX_THREADS;
/** A small tree is listed before a second thread could start. */
const ENTRIES_PER_THREAD = 2048;

export class Lister<Entry> {
  /** Not yet asked for. The walk comes to the last one first. */
  private wanted: Branch<Entry>[] = [];
  private entriesAhead = 0;
  private entriesSinceThread = 0;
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
    this.entriesAhead -= branch.entries.length;
    this.runAhead();
    return branch.entries;
  }

  /** Forgets a branch that the walk will not enter. */
  drop(branch: Branch<Entry>): void {
    const pending = [branch];
    for (let next = pending.pop(); next; next = pending.pop()) {
      next.state = 'dropped';
      this.entriesAhead -= next.entries?.length ?? 0;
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
    const count = Math.min(MAX_STEPS_PER_TASK, Math.ceil(this.wanted.length / MAX_THREADS));
    const taken = this.wanted.splice(this.wanted.length - count).reverse();
    return taken.filter((branch) => branch.state === 'new' && branch !== except);
  }

  private ask(branches: Branch<Entry>[]): void {
    for (const branch of branches) branch.state = 'asked';
    this.tasks++;
    startTask({ kind: 'list', steps: branches.map(({ step }) => step), hidden: this.hidden }, 'short', {
      onReport: (report) => {
        try {
          if (report.kind === 'listed') report.listings.forEach((listing, i) => this.accept(branches[i]!, listing));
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
    this.entriesAhead += branch.entries.length;
    this.want(branch.entries.filter((entry): entry is Branch<Entry> => entry instanceof Branch && !entry.isLinked));
    this.entriesSinceThread += 'fault' in listing ? 0 : listing.facts.length / FACTS_PER_ENTRY;
    if (this.entriesSinceThread < ENTRIES_PER_THREAD) return;
    this.entriesSinceThread = 0;
    addThread();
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
