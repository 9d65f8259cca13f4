/** Sends the mix of requests, and keeps count of what went wrong. */
import { asError } from '../../src/base/errors.js';
import { Caller, type Target } from './caller.js';
import { CUTS } from './cuts.js';
import { MALFORMED } from './malformed.js';
import { Random } from './random.js';
import { SCANS, scanWithFreshRules } from './scans.js';
import { STORED } from './stored.js';

type Action = (caller: Caller) => Promise<void>;

/** By name: its weight, and what it does. */
export const MIX: Record<string, readonly [number, Action]> = { ...SCANS, ...STORED, ...CUTS, ...MALFORMED };

/** More than any of the service's caches of rule sets holds. */
const CACHED_SETS = 300;
const MAX_SHOWN = 20;
const ERROR_LEVEL = 50;

export class Tally {
  requests = 0;
  /** Answers of 500 and more, also to callers that had left. */
  serverErrors = 0;
  /** Errors in the log, and anything on standard error. */
  complaints = 0;
  readonly actions = new Map<string, { runs: number; failed: number }>();
  private shown = 0;

  onRequest(status = 0): void {
    this.requests++;
    if (status >= 500) this.serverErrors++;
  }

  onLog(line: string): void {
    const { level, status = 0 } = JSON.parse(line) as { level: number; status?: number };
    if (status >= 500) this.serverErrors++;
    if (level >= ERROR_LEVEL) this.complain(line);
    else if (status >= 500) this.show(line);
  }

  complain(line: string): void {
    this.complaints++;
    this.show(line);
  }

  async run(name: string, action: Action, caller: Caller): Promise<void> {
    const counts = this.actions.get(name) ?? { runs: 0, failed: 0 };
    this.actions.set(name, counts);
    counts.runs++;
    try {
      await action(caller);
    } catch (error) {
      counts.failed++;
      this.show(`${name}: ${asError(error).message}`);
    }
  }

  private show(line: string): void {
    if (this.shown++ < MAX_SHOWN) console.error(line.slice(0, 1000));
  }
}

export class Traffic {
  private readonly callers: Caller[];

  constructor(
    target: Target,
    private readonly tally: Tally,
    private readonly names: readonly string[],
    { seed, concurrency }: { seed: string; concurrency: number },
  ) {
    this.callers = Array.from({ length: concurrency }, (_, i) => new Caller(target, new Random(`${seed} ${i}`)));
  }

  /** So that caches which are still filling do not look like leaks, however slow the machine is. */
  fillCaches(): Promise<void> {
    return this.together(async (caller) => {
      for (let i = 0; i < CACHED_SETS / this.callers.length; i++)
        await this.tally.run('inline rules', scanWithFreshRules, caller);
    });
  }

  send(goesOn: () => boolean): Promise<void> {
    const lots = this.names.flatMap((name) => new Array<string>(MIX[name]![0]).fill(name));
    return this.together(async (caller) => {
      while (goesOn()) {
        const name = caller.random.pick(lots);
        await this.tally.run(name, MIX[name]![1], caller);
      }
    });
  }

  private async together(work: Action): Promise<void> {
    await Promise.all(this.callers.map(work));
    for (const caller of this.callers) caller.hangUp();
  }
}
