/** Has the input threads list the folders that a walk will come to next, so that it seldom waits. */
import { Condition } from '../../base/condition.js';
import { asError } from '../../base/errors.js';
import { firstWhere } from '../../base/search.js';
import { fileCountOf, FILES_PER_INPUT } from '../../protocol/file-list.js';
import { STEP_CHILDREN, type ListedPath, type Listing, type Step } from '../../protocol/listing.js';
import type { Input, ScanItem } from '../input.js';
import { addThread, MAX_THREADS, startTask } from '../thread-pool.js';

/** A folder, or some of its children, that is yet to be listed, and where it lies in its walk. */
export interface Branch extends Step {
  readonly type: 'branch';
  /** The same for the same step in any walk from the same top. */
  readonly key: string;
  readonly name: string;
  /** Its place in its parent's listing, after that of each ancestor. */
  readonly place: readonly number[];
  /** It is reached through a link, and may turn out to be a repeat. */
  readonly isLinked: boolean;
}

/** A file that each walk must measure anew. */
export interface UnsizedFile {
  readonly type: 'unsized';
  readonly input: Input;
}

export type WalkItem = ScanItem | Branch | UnsizedFile;

export interface ListedBranch {
  readonly branch: Branch;
  readonly quota: number;
  readonly digest: string;
  snapshot?: Uint8Array;
  readonly pathCount: number;
  readonly items: readonly WalkItem[];
}

interface BranchRequest {
  readonly branch: Branch;
  readonly earlier: ListedBranch | undefined;
  state: 'new' | 'asked' | 'dropped';
  listed?: ListedBranch;
  /** The memory that its items take, counted in inputs. None if an earlier walk keeps them anyway. */
  weight: number;
}

const MAX_WEIGHT_AHEAD = 32_768;
/** Few wait on a thread, since a step that the walk needs sooner may turn up at any time. */
const MAX_TASKS = MAX_THREADS + Math.ceil(MAX_THREADS / 4);
/** So many known paths are checked in the time that it takes to list one. */
const CHECKS_PER_LISTING = 4;
/** A guess, for a step that enters no other folder. */
const PATHS_PER_FOLDER = 40;
const [MIN_QUOTA, MAX_QUOTA] = [256, 1536];
/** A small tree is listed before a second thread could start. */
const PATHS_FOR_ONE_THREAD = 2048;
const PATHS_PER_THREAD = 512;

export class Lister {
  /** By key, until the walk has taken them. */
  private readonly requests = new Map<string, BranchRequest>();
  /** Not yet asked for. The walk comes to the last one first. */
  private readonly wanted: BranchRequest[];
  private weightAhead = 0;
  private pathCount = 0;
  private nextThreadAt = PATHS_FOR_ONE_THREAD;
  private tasks = 0;
  private error: Error | undefined;
  private readonly changes = new Condition();

  /** The steps of an `earlier` walk are all checked at once, without waiting for their parents. With it, they are kept. */
  constructor(
    private readonly hidden: readonly string[],
    private readonly expand: (branch: Branch, found: readonly ListedPath[]) => ListedBranch['items'],
    private readonly earlier: readonly ListedBranch[] | undefined,
  ) {
    this.wanted = (earlier ?? []).map((listed) => this.request(listed.branch, listed)).reverse();
    this.addThreads((earlier ?? []).reduce((total, { pathCount }) => total + pathCount, 0));
  }

  /**
   * A step shows the next ones only when it ends, and the walk waits for each in turn, so steps stay short beside the
   * time that has passed. Those that are kept grow sooner, since every later check pays for their number.
   */
  private get quota(): number {
    const share = this.earlier ? 2 : 4 * MAX_THREADS;
    return Math.min(MAX_QUOTA, Math.max(MIN_QUOTA, Math.floor(this.pathCount / share)));
  }

  async take(branch: Branch): Promise<ListedBranch> {
    const request = this.requests.get(branch.key) ?? this.request(branch);
    if (request.state === 'new') this.ask([request]);
    this.runAhead();
    await this.changes.until(() => Boolean(request.listed ?? this.error));
    if (!request.listed) throw this.error!;
    this.requests.delete(branch.key);
    this.weightAhead -= request.weight;
    this.runAhead();
    return request.listed;
  }

  /** Forgets a branch that the walk will not enter. */
  drop({ key }: Branch): void {
    const request = this.requests.get(key);
    if (!request) return;
    this.requests.delete(key);
    request.state = 'dropped';
    this.weightAhead -= request.weight;
    for (const item of request.listed?.items ?? []) if (item.type === 'branch') this.drop(item);
  }

  stop(): void {
    this.weightAhead = Infinity;
  }

  private request(branch: Branch, earlier?: ListedBranch): BranchRequest {
    const request: BranchRequest = { branch, earlier, state: 'new', weight: 0 };
    this.requests.set(branch.key, request);
    return request;
  }

  private runAhead(): void {
    const { wanted } = this;
    while (this.tasks < MAX_TASKS && this.weightAhead < MAX_WEIGHT_AHEAD && wanted.length > 0 && !this.error) {
      const taken: BranchRequest[] = [];
      const left = wanted.length - Math.ceil(wanted.length / MAX_THREADS);
      for (let paths = 0; paths < this.quota && wanted.length > left;) {
        const next = wanted.pop()!;
        if (next.state !== 'new') continue;
        taken.push(next);
        if (next.earlier) paths += next.earlier.pathCount / CHECKS_PER_LISTING;
        else paths += next.branch.isDeep ? STEP_CHILDREN : PATHS_PER_FOLDER;
      }
      if (taken.length > 0) this.ask(taken);
    }
  }

  private ask(requests: BranchRequest[]): void {
    const { quota } = this;
    const steps = requests.map(({ branch: { folder, children, isDeep }, earlier }) => {
      return {
        folder,
        children,
        isDeep,
        quota: earlier?.quota ?? quota,
        digest: earlier?.digest,
        snapshot: earlier?.snapshot,
      };
    });
    for (const request of requests) request.state = 'asked';
    this.tasks++;
    startTask<Listing>({ type: 'list', steps, hidden: this.hidden }, 'short', {
      onEnd: (error, listings = []) => {
        this.error ??= error;
        try {
          listings.forEach((listing, i) => this.accept(requests[i]!, steps[i]!.quota, listing));
        } catch (error) {
          this.error ??= asError(error);
        }
        this.tasks--;
        this.runAhead();
        this.changes.notify();
      },
    });
  }

  private accept(request: BranchRequest, quota: number, listing: Listing): void {
    const { branch, earlier } = request;
    if (request.state === 'dropped') return;
    if (listing.type === 'unchanged') {
      request.listed = earlier!;
      if (listing.snapshot) request.listed.snapshot = listing.snapshot;
      return;
    }
    const { found, digest } = listing;
    const items = this.expand(branch, found);
    const pathCount = found.reduce((total, next) => total + (next.type === 'files' ? fileCountOf(next) : 1), 0);
    request.listed = { branch, quota, digest, pathCount, items };
    request.weight = earlier ? 0 : Math.max(items.length, Math.ceil(pathCount / FILES_PER_INPUT));
    this.weightAhead += request.weight;
    this.want(
      items
        .filter((item) => item.type === 'branch')
        .filter(({ isLinked, key }) => !isLinked && !this.requests.has(key)),
    );
    this.addThreads((this.pathCount += pathCount));
  }

  private addThreads(pathCount: number): void {
    for (; this.nextThreadAt <= pathCount; this.nextThreadAt += PATHS_PER_THREAD) addThread();
  }

  /** Siblings, in order. */
  private want(branches: Branch[]): void {
    const { wanted } = this;
    if (branches.length === 0) return;
    const at = firstWhere(wanted, ({ branch }) => comesBefore(branch.place, branches[0]!.place));
    const sooner = wanted.splice(at);
    for (const request of [...branches.map((branch) => this.request(branch)).reverse(), ...sooner])
      wanted.push(request);
  }
}

function comesBefore(a: readonly number[], b: readonly number[]): boolean {
  const at = a.findIndex((place, i) => place !== b[i]);
  return at < 0 || a[at]! < (b[at] ?? -1);
}
