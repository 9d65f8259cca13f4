/** Turns the joined rows of one input into the hits that are reported, and counts them. */
import { REPORTED, SUPPRESSED, verdictOf, type Run } from '../protocol/hit-table.js';
import type { Hit, Span } from '../protocol/hit.js';
import type { Distance, MatchOptions } from '../protocol/piece.js';
import type { NamedInput } from '../protocol/render.js';
import { isUtf16 } from '../protocol/signatures.js';
import { takesBytes, type RuleSet } from '../rules/rule-set.js';
import { findingsOf, type Finding } from './findings.js';
import { hasLinks, Links, type Horizon } from './links.js';
import type { Tally } from './tally.js';

export interface ReportPlan {
  readonly set: RuleSet;
  readonly matching: MatchOptions;
  readonly countOnly: boolean;
  /** Hits must come by input, start and rule, so those behind an open match wait for it. */
  readonly isOrdered: boolean;
  /** Fingerprints. */
  readonly ignore: ReadonlySet<string>;
}

/** Whether hits must be looked at one by one, and in order, before they can be counted. */
export function inspectsHits({ set, matching, ignore }: ReportPlan, input: NamedInput): boolean {
  return hasLinks(set) || ignore.size > 0 || matching.layers.length > 0 || isUtf16(input);
}

export class Reporter {
  readonly inspectsHits: boolean;
  private links: Links | undefined;

  /** An archive has several views under one name, and only the first of them is newly named. */
  constructor(
    private readonly plan: ReportPlan,
    private readonly tally: Tally,
    private readonly input: NamedInput,
    private readonly isNewlyNamed: boolean,
  ) {
    this.inspectsHits = inspectsHits(plan, input);
  }

  /** With `inspectsHits`, `runs` must be all of a piece's. */
  *report(runs: readonly Run[], pieceStart: number, base: Distance, horizon: Horizon): Generator<Hit[]> {
    const { plan, tally, input } = this;
    const { set } = plan;
    const context = { set, input, commit: plan.matching.commit, pieceStart, base, isOrdered: plan.isOrdered };
    const counting = input.view ? runs.filter((run) => this.countsInView(run.rule % set.traits.length)) : runs;
    const admitted = (findings: Finding[]): Hit[] => {
      const hits: Hit[] = [];
      for (const { hit } of findings) if (tally.admit(hit.ruleId)) hits.push(input.view ? this.placed(hit) : hit);
      // A hit of the name stays at 0, where a shell's first bytes do not.
      return input.view ? hits.sort((a, b) => a.start - b.start) : hits;
    };
    if (this.inspectsHits) {
      this.links ??= new Links(set, isUtf16(input));
      yield admitted(
        this.links.pass([...findingsOf(counting, context)].flat(), horizon).filter((it) => this.count(it)),
      );
    } else if (counting.length > 0) {
      for (const group of findingsOf(this.countRuns(counting), context)) yield admitted(group);
    }
  }

  private countsInView(rule: number): boolean {
    const { set } = this.plan;
    return set.pathRules.includes(rule)
      ? this.isNewlyNamed
      : takesBytes(set, rule) === (this.input.view?.kind === 'packed');
  }

  /** Returns whether it is to be reported. */
  private count({ rule, verdict, hit }: Finding): boolean {
    const { tally, plan } = this;
    if (verdict & SUPPRESSED || plan.ignore.has(hit.fingerprint)) tally.suppressed++;
    else if (plan.countOnly) tally.count(rule, 1);
    else return tally.countAndCap(rule, 1) > 0;
    return false;
  }

  /** Returns the rows to be reported. Those that are only counted never become objects. */
  private countRuns(runs: readonly Run[]): Run[] {
    const { tally } = this;
    const kept = runs.flatMap((run) => (run.table.isUnfiltered ? run : this.reportedParts(run)));
    if (this.plan.countOnly) {
      for (const { rule, firstRow, endRow } of kept) tally.count(rule, endRow - firstRow);
      return [];
    }
    const capped = kept.map((run) => ({
      ...run,
      endRow: run.firstRow + tally.countAndCap(run.rule, run.endRow - run.firstRow),
    }));
    if (!tally.isFull) return capped;
    for (const run of capped) tally.drop(run);
    return [];
  }

  private reportedParts(run: Run): Run[] {
    const parts: Run[] = [];
    for (let row = run.firstRow, firstRow = row; row <= run.endRow; row++) {
      const verdict = row < run.endRow ? verdictOf(run.table, row) : 0;
      if (verdict === REPORTED) continue;
      if (verdict & SUPPRESSED) this.tally.suppressed++;
      if (row > firstRow) parts.push({ ...run, firstRow, endRow: row });
      firstRow = row + 1;
    }
    return parts;
  }

  /** The shell of an archive is scanned without the members in between. */
  private placed(hit: Hit): Hit {
    const { view } = this.input;
    if (view?.kind !== 'shell' || hit.start === hit.end) return hit;
    const inArchive = ({ start, end }: Span): Span => ({
      start: view.offsetInArchive(start),
      end: start === end ? view.offsetInArchive(end) : view.offsetInArchive(end - 1) + 1,
    });
    return { ...hit, ...inArchive(hit), ...(hit.secret && !hit.decoded && { secret: inArchive(hit.secret) }) };
  }
}
