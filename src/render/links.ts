/**
 * The filters that compare one finding with others. They run on joined findings, in order, and each holds a finding
 * back only until all that could bear on it have come.
 */
import { firstWhere } from '../base/search.js';
import { REPORTED, SUPPRESSED, WITNESS } from '../protocol/hit-table.js';
import { REACH } from '../protocol/piece.js';
import { scopeOf, type RuleSet } from '../rules/rule-set.js';
import type { Requirement } from '../rules/rule.js';
import { Evidence, extentOf } from './evidence.js';
import type { Finding } from './findings.js';

/** Every finding that is yet to come starts here or later. */
export interface Horizon {
  readonly start: number;
  readonly line: number;
}

export const END_OF_INPUT: Horizon = { start: Infinity, line: Infinity };

interface Link {
  /** The list, if any, in which a finding is kept as evidence about others. */
  fileUnder(finding: Finding): unknown;
  /** Whether it stays; nothing if that depends on findings to come. */
  decide(finding: Finding, horizon: Horizon, evidence: (key: unknown) => Evidence): boolean | undefined;
}

/** In UTF-16, a hit in the raw bytes gives way to one of the same rule in the text. */
const textBeforeRaw: Link = {
  fileUnder: ({ rule, isText }) => (isText ? rule : undefined),
  decide({ rule, isText, hit }, horizon, evidence) {
    if (isText || hit.decoded) return true;
    const texts = evidence(rule);
    if ((texts.findings[texts.firstReaching(hit.start + 1)]?.hit.start ?? Infinity) < hit.end) return false;
    return horizon.start >= hit.end || undefined;
  },
};

/** A match with a percent escape outside its secret gives way to a raw match of the same rule with that secret. */
const rawBeforeUnescaped: Link = {
  fileUnder: ({ rule, hit }) => (hit.decoded ? undefined : rule),
  decide({ rule, plainSecret }, horizon, evidence) {
    if (!plainSecret) return true;
    const raws = evidence(rule);
    const raw = raws.findings[raws.firstReaching(plainSecret.end)]?.hit;
    const secret = raw?.secret ?? raw;
    if (secret?.start === plainSecret.start && secret.end === plainSecret.end) return false;
    return horizon.start > plainSecret.start || undefined;
  },
};

function requirements(set: RuleSet): Link {
  // Suppressed witnesses are filed apart, so that those for whom they do not count need not read past them.
  return {
    fileUnder: ({ rule, verdict }) => (verdict & WITNESS ? (verdict & SUPPRESSED ? ~rule : rule) : undefined),
    decide(finding, horizon, evidence) {
      const { rule, verdict, hit, required = [] } = finding;
      if (!(verdict & REPORTED)) return false;
      const isMet = (limits: Requirement, i: number): boolean => {
        const other = set.requirements.get(rule)![i]!;
        if (hasWitness(finding, evidence(other), limits)) return true;
        return (verdict & SUPPRESSED) !== 0 && hasWitness(finding, evidence(~other), limits);
      };
      if (hit.start === hit.end || required.every(isMet)) return true;
      return horizon.start > hit.end + REACH ? false : undefined;
    },
  };
}

function hasWitness(finding: Finding, witnesses: Evidence, limits: Requirement): boolean {
  const { withinLines = Infinity, withinColumns = Infinity } = limits;
  const { column } = finding.hit;
  const [first, last] = around(finding, witnesses, withinLines);
  const counts = (witness: Finding): boolean => bearsOn(witness, finding);
  return witnesses.someInColumns(first, last, column - withinColumns, column + withinColumns, counts);
}

/** The range of the evidence that holds all within reach of a finding, and within so many lines of it. */
function around({ hit: { start, end, line } }: Finding, evidence: Evidence, lines: number): [number, number] {
  const { findings } = evidence;
  const firstInLines = firstWhere(findings, ({ hit }) => hit.line >= line - lines);
  const last = firstWhere(findings, ({ hit }) => hit.line > line + lines || hit.start > end + REACH);
  return [Math.max(firstInLines, evidence.firstReaching(start - REACH)), last];
}

/** So many secrets are compared one by one, without joining them first. */
const FEW_FINDINGS = 8;

/** In the gitleaks dialect, a generic finding gives way to a specific one on its line whose secret holds its own. */
function specificBeforeGeneric(set: RuleSet): Link {
  const isGeneric = ({ hit }: Finding): boolean => /generic/i.test(hit.ruleId);
  return {
    fileUnder: (finding) =>
      finding.secretText === undefined || isGeneric(finding) ? undefined : scopeOf(set, finding.rule),
    decide(finding, horizon, evidence) {
      if (finding.secretText === undefined || !isGeneric(finding)) return true;
      const { line, start, end } = finding.hit;
      const specific = evidence(scopeOf(set, finding.rule));
      const others = specific.findings;
      const [first, last] = around(finding, specific, 0);
      // Nearest first: a long line can have thousands, and the same secret is mostly at the same place.
      const nearest = Math.max(first, firstWhere(others, ({ hit }) => hit.start >= start) - 1);
      const yields = (other: Finding): boolean => holdsSecretOf(other, finding) && bearsOn(other, finding);
      if (nearest < last && yields(others[nearest]!)) return false;
      const isHeld =
        last - first <= FEW_FINDINGS || finding.isSecretCut
          ? others.slice(first, last).some(yields)
          : specific.someHolding(first, last, finding.secretText, yields);
      if (isHeld) return false;
      return horizon.line > line || horizon.start > end + REACH || undefined;
    },
  };
}

/** Only the start of a long secret is at hand as text, but one that lies within another is held by it anyway. */
function holdsSecretOf(outer: Finding, inner: Finding): boolean {
  const a = outer.hit.secret ?? outer.hit;
  const b = inner.hit.secret ?? inner.hit;
  if (!outer.hit.decoded && !inner.hit.decoded && a.start <= b.start && b.end <= a.end) return true;
  return !inner.isSecretCut && outer.secretText!.includes(inner.secretText!);
}

/**
 * For evidence from `around`, some of which can still end too early. A suppressed finding is no evidence, except in
 * telling whether another suppressed one would have been a hit.
 */
function bearsOn(evidence: Finding, finding: Finding): boolean {
  return extentOf(evidence) >= finding.hit.start - REACH && !(evidence.verdict & SUPPRESSED & ~finding.verdict);
}

const NO_EVIDENCE = new Evidence();

/** One link's state. What it passes on, and the horizon of that, go to the next. */
class Stage {
  private held: Finding[] = [];
  private readonly evidence = new Map<unknown, Evidence>();

  constructor(private readonly link: Link) {}

  pass(findings: readonly Finding[], horizon: Horizon): [Finding[], Horizon] {
    const { link, evidence, held } = this;
    for (const finding of findings) {
      held.push(finding);
      const key = link.fileUnder(finding);
      if (key !== undefined) (evidence.get(key) ?? evidence.set(key, new Evidence()).get(key)!).findings.push(finding);
    }
    const passed: Finding[] = [];
    let count = 0;
    for (; count < held.length; count++) {
      const stays = link.decide(held[count]!, horizon, (key) => evidence.get(key) ?? NO_EVIDENCE);
      if (stays === undefined) break;
      if (stays) passed.push(held[count]!);
    }
    this.held = held.slice(count);
    const next = this.held[0]?.hit ?? horizon;
    for (const [key, kept] of evidence) evidence.set(key, kept.reaching(next.start - REACH));
    return [passed, next];
  }
}

export function hasLinks(set: RuleSet): boolean {
  return set.requirements.size > 0 || set.scopes.some(({ dialect }) => dialect === 'gitleaks');
}

/** For one input. */
export class Links {
  /** A match that is stripped of line feeds can start after the piece that found it. */
  private early: Finding[] = [];
  private readonly stages: Stage[];

  constructor(set: RuleSet, isUtf16: boolean) {
    const links = [
      ...(isUtf16 ? [textBeforeRaw] : []),
      requirements(set),
      rawBeforeUnescaped,
      specificBeforeGeneric(set),
    ];
    this.stages = links.map((link) => new Stage(link));
  }

  /** Takes a piece's findings, and gives those that are now known to stay, in order. */
  pass(findings: Iterable<Finding>, horizon: Horizon): Finding[] {
    const all = [...this.early, ...findings].sort(
      (a, b) => a.hit.start - b.hit.start || a.rule - b.rule || a.hit.end - b.hit.end,
    );
    this.early = all.splice(firstWhere(all, ({ hit }) => hit.start >= horizon.start));
    return this.stages.reduce<[Finding[], Horizon]>((flow, stage) => stage.pass(...flow), [all, horizon])[0];
  }
}
