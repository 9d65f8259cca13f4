/**
 * The filters that compare one hit with others. They run on joined hits, in order, and each holds a hit back only until
 * all that could bear on it have come.
 */
import { firstWhere } from '../base/search.js';
import {
  cellOf,
  DECODED,
  HAS_SECRET_TEXT,
  IN_LAYER,
  REPLACED_END,
  REPLACED_START,
  REPORTED,
  SECRET_TEXT_CUT,
  START,
  SUPPRESSED,
  WITNESS,
} from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import { REACH } from '../protocol/piece.js';
import type { Horizon, Rescan } from '../protocol/render.js';
import { scopeOf, type RuleSet } from '../rules/rule-set.js';
import { SEVERITIES, type Requirement } from '../rules/rule.js';
import { secretTextOf, unitBytesOf, type ComparedHit } from './compared-hit.js';
import { Evidence, extentOf } from './evidence.js';
import { loggedLinesOf } from './redact/logged-key.js';

interface Comparison {
  /** The list, if any, in which a hit is kept as evidence about others. */
  fileUnder(hit: ComparedHit): unknown;
  /** Whether it stays; nothing if that depends on hits to come. */
  decide(hit: ComparedHit, horizon: Horizon, evidence: (key: unknown) => Evidence): boolean | undefined;
}

/** In UTF-16, a hit in the raw bytes gives way to one of the same rule in the text. */
const textBeforeRaw: Comparison = {
  fileUnder: ({ rule, isText }) => (isText ? rule : undefined),
  decide({ rule, isText, flags, start, end }, horizon, evidence) {
    if (isText || flags & DECODED) return true;
    const texts = evidence(rule);
    if ((texts.hits[texts.firstReaching(start + 1)]?.start ?? Infinity) < end) return false;
    return horizon.start >= end || undefined;
  },
};

function requirements(set: RuleSet): Comparison {
  // Suppressed witnesses are filed apart, so that those for whom they do not count need not read past them.
  return {
    fileUnder: ({ rule, flags }) => (flags & WITNESS ? (flags & SUPPRESSED ? ~rule : rule) : undefined),
    decide(hit, horizon, evidence) {
      const { rule, flags } = hit;
      if (!(flags & REPORTED)) return false;
      const isMet = (limits: Requirement, i: number): boolean => {
        const other = set.requirements.get(rule)![i]!;
        if (hasWitness(hit, evidence(other), limits)) return true;
        return (flags & SUPPRESSED) !== 0 && hasWitness(hit, evidence(~other), limits);
      };
      if (hit.start === hit.end || hit.info.required.every(isMet)) return true;
      const isMissed = (limits: Requirement, i: number): boolean =>
        horizon.line > hit.line + (limits.withinLines ?? Infinity) && !isMet(limits, i);
      return horizon.start > hit.end + REACH || hit.info.required.some(isMissed) ? false : undefined;
    },
  };
}

function hasWitness(hit: ComparedHit, witnesses: Evidence, limits: Requirement): boolean {
  const { withinLines = Infinity, withinColumns = Infinity } = limits;
  const [first, last] = around(hit, witnesses, withinLines);
  const counts = (witness: ComparedHit): boolean => bearsOn(witness, hit);
  return witnesses.someInColumns(first, last, hit.column - withinColumns, hit.column + withinColumns, counts);
}

/** The range of the evidence that holds all within reach of a hit, and within so many lines of it. */
function around({ start, end, line }: ComparedHit, evidence: Evidence, lines: number): [number, number] {
  const firstInLines = firstWhere(evidence.hits, (other) => other.line >= line - lines);
  const last = firstWhere(evidence.hits, (other) => other.line > line + lines || other.start > end + REACH);
  return [Math.max(firstInLines, evidence.firstReaching(start - REACH)), last];
}

/** So many secrets are compared one by one, without joining them first. */
const FEW_HITS = 8;

/** So much of a fallback, before the hit that it overlaps, can be a secret of its own. */
const MIN_SECRET_BYTES = 8;

const GENERIC = Symbol('generic');
const CRITICAL = SEVERITIES.indexOf('critical');

/**
 * In the gitleaks dialect, a generic hit gives way to a specific one on its line whose secret holds its own. A fallback
 * also gives way to any hit whose secret overlaps its own, unless that is a fallback of a lower severity, or a later one of the same.
 * A `whole` hit stands for the generic one at its start, so it gives way where that does, and takes the place of none elsewhere.
 */
function specificBeforeGeneric(set: RuleSet): Comparison {
  const listOf = ({ rule, info }: ComparedHit): unknown => (info.isGeneric ? GENERIC : scopeOf(set, rule));
  return {
    fileUnder: (hit) => (hit.flags & HAS_SECRET_TEXT ? listOf(hit) : undefined),
    decide(hit, horizon, evidence) {
      const { start, end, flags } = hit;
      if (!(flags & HAS_SECRET_TEXT)) return true;
      if (flags & IN_LAYER) {
        if (horizon.start < end) return undefined;
        const plain = undecodedTwinOf(hit, evidence(listOf(hit)));
        // A run lacks some of the text that tells where such a secret ends.
        if (plain && hit.info.openEnd) return false;
        if (plain && !hit.replaced?.includes(plain)) (hit.replaced ??= []).push(plain);
      }
      const specific = evidence(scopeOf(set, hit.rule));
      if (!hit.info.isGeneric) {
        if (!hit.info.isWhole) return true;
        if (horizon.start < end) return undefined;
        const part = sharingSecret(hit, evidence(GENERIC)).find(({ info }) => info.rank === Infinity);
        if (part && isHeld(part, specific, ({ info }) => !info.isWhole)) return false;
        return isPastLine(hit, horizon) || undefined;
      }
      if (flags & DECODED && [specific, evidence(GENERIC)].some((list) => isPartOfSecret(hit, list))) return false;
      if (hit.info.rank < Infinity) {
        if (horizon.start < end) return undefined;
        const wins = (other: ComparedHit): boolean =>
          scopeOf(set, other.rule) === scopeOf(set, hit.rule) && outranks(other, hit) && !areTwoAssignments(hit, other);
        if ([specific, evidence(GENERIC)].some((list) => sharingSecret(hit, list).some(wins))) return false;
      }
      const counts = (other: ComparedHit): boolean => !other.info.isWhole || (other.start < end && start < other.end);
      if (!isHeld(hit, specific, counts)) return isPastLine(hit, horizon) || undefined;
      if (horizon.start < end) return undefined;
      // One that comes earlier may have been passed on already.
      for (const other of sharingSecret(hit, specific))
        if (((other.start - start || other.rule - hit.rule) > 0 || flags & DECODED) && holds(other, hit))
          (other.replaced ??= []).push(hit);
      return false;
    },
  };
}

/** The plain hit on the same secret, for one that reads otherwise once decoded, as a password with `%41` in it does. */
function undecodedTwinOf(hit: ComparedHit, { hits }: Evidence): ComparedHit | undefined {
  const offset = (hit.secret ?? hit).start;
  const at = hit.flags & DECODED ? hit.start + offset : offset;
  const last = firstWhere(hits, (other) => other.start > at);
  // Only the nearest, since a run can have thousands of hits.
  return hits.slice(Math.max(0, last - FEW_HITS), last).find((other) => {
    const { start, end } = other.secret ?? other;
    if (other.flags & IN_LAYER || !(other.rule === hit.rule || hit.info.isWhole)) return false;
    // A secret that begins before its run has the offset 0.
    return start === at || (offset === 0 && start < at && at < end);
  });
}

/** Whether all hits that could hold this one's secret have come. */
function isPastLine({ line, end }: ComparedHit, horizon: Horizon): boolean {
  return horizon.line > line || horizon.start > end + REACH;
}

function holds(other: ComparedHit, hit: ComparedHit): boolean {
  return holdsSecretOf(other, hit) && bearsOn(other, hit);
}

/** Whether a hit on its line that `counts` holds its secret. */
function isHeld(hit: ComparedHit, evidence: Evidence, counts: (other: ComparedHit) => boolean): boolean {
  const others = evidence.hits;
  const [first, last] = around(hit, evidence, 0);
  const test = (other: ComparedHit): boolean => counts(other) && holds(other, hit);
  // Nearest first: a long line can have thousands, and the same secret is mostly at the same place.
  const nearest = Math.max(first, firstWhere(others, (other) => other.start >= hit.start) - 1);
  if (nearest < last && test(others[nearest]!)) return true;
  return last - first <= FEW_HITS || hit.flags & SECRET_TEXT_CUT
    ? others.slice(first, last).some(test)
    : evidence.someHolding(first, last, secretTextOf(hit), test);
}

const PRECEDENCE = { cell: 1, other: 0, tail: -1 };

/** Of two with one rank, a cell wins and a tail loses. Then the earlier rule wins. */
function outranks(other: ComparedHit, fallback: ComparedHit): boolean {
  const [a, b] = [other.info, fallback.info];
  const precedence = PRECEDENCE[a.openEnd ?? 'other'] - PRECEDENCE[b.openEnd ?? 'other'];
  return (a.rank - b.rank || precedence || fallback.rule - other.rule) > 0;
}

/** As in `password=…,token=…`, where the first value runs to the end of the line. */
function areTwoAssignments(a: ComparedHit, b: ComparedHit): boolean {
  const [first, second] = a.start < b.start ? [a, b] : [b, a];
  if (!(a.info.isGeneric && b.info.isGeneric && first.secret) || (a.flags | b.flags) & DECODED) return false;
  return second.start >= first.secret.start + MIN_SECRET_BYTES;
}

/** All that overlap a hit, and perhaps some that end before it. */
function mayOverlap({ start, end }: ComparedHit, evidence: Evidence): ComparedHit[] {
  const last = firstWhere(evidence.hits, (other) => other.start >= end);
  return evidence.hits.slice(evidence.firstReaching(start + 1), last);
}

/**
 * Whether a decoded secret begins with or before its run, and that is only some digits of a plain secret that happen to
 * decode, or the very secret that the same fallback has found undecoded.
 */
function isPartOfSecret(hit: ComparedHit, evidence: Evidence): boolean {
  const last = firstWhere(evidence.hits, (other) => other.start > hit.start);
  const holdsRun = ({ rule, flags, secret, ...match }: ComparedHit): boolean => {
    const { start, end } = secret ?? match;
    if (flags & DECODED || start > hit.start || hit.end > end) return false;
    return end - start > hit.end - hit.start || (rule === hit.rule && hit.info.rank < Infinity);
  };
  return hit.secret?.start === 0 && evidence.hits.slice(evidence.firstReaching(hit.end), last).some(holdsRun);
}

/** Those whose secret overlaps that of `hit`. A decoded secret is compared with those of its run, and its run must hold a plain one. */
function sharingSecret(hit: ComparedHit, evidence: Evidence): ComparedHit[] {
  const own = hit.secret ?? hit;
  if (hit.flags & DECODED) return evidence.overlappingInRun(hit.start, own);
  return mayOverlap(hit, evidence).filter((other) => {
    if (other.flags & DECODED) return other.start <= own.start && own.end <= other.end;
    const theirs = other.secret ?? other;
    return theirs.start < own.end && own.start < theirs.end;
  });
}

/** Only the start of a long secret is at hand as text, but one that lies within another is held by it anyway. */
function holdsSecretOf(outer: ComparedHit, inner: ComparedHit): boolean {
  const a = outer.secret ?? outer;
  const b = inner.secret ?? inner;
  if (!((outer.flags | inner.flags) & DECODED) && a.start <= b.start && b.end <= a.end) return true;
  return !(inner.flags & SECRET_TEXT_CUT) && secretTextOf(outer).includes(secretTextOf(inner));
}

/**
 * For evidence from `around`, some of which can still end too early. A suppressed hit is no evidence, except in telling
 * whether another suppressed one would have been a hit.
 */
function bearsOn(evidence: ComparedHit, hit: ComparedHit): boolean {
  return extentOf(evidence) >= hit.start - REACH && !(evidence.flags & SUPPRESSED & ~hit.flags);
}

const startOf = ({ table, row }: ComparedHit): number => cellOf(table, row, REPLACED_START);
const endOf = ({ table, row }: ComparedHit): number => cellOf(table, row, REPLACED_END);

/** A blank, the next setting, or the end of the strings and records that a value is in. */
const AFTER_VALUE = /^(?:$|\s|[,;|&] ?(?:[A-Za-z][a-z]{2}|[A-Z]{3})[\w .-]*=|(?:\\*"[\]}]*)+(?:$|, ?\\*"))/;

/**
 * A secret with a bracket, or a quote amid its letters, was made from all marks. So it may go on past the one at which its rule stops,
 * as `longer` does.
 */
function mayBeCutShort(hit: ComparedHit, longer: ComparedHit): boolean {
  const text = secretTextOf(longer);
  const rest = text.slice(text.length - (endOf(longer) - endOf(hit)) / unitBytesOf(longer));
  if (hit.info.openEnd === 'cell' && /^[,;|"]/.test(rest)) return false;
  if (!/[()<>[\]{}]/.test(secretTextOf(hit)) && !/^\\*["']\w/.test(rest)) return false;
  // A quote before it is no part of it only if the same one closes it.
  const quote = startOf(hit) > startOf(longer) ? /^\\*.?/.exec(text)![0] : '';
  return !rest.startsWith(quote) || !AFTER_VALUE.test(rest.slice(quote.length));
}

/**
 * The same for a redaction, which must replace a secret wherever it stands. So only places count: a generic hit gives way
 * to a specific one that covers it, and a fallback to any of a higher rank that overlaps its start and is not cut short.
 * No part of a critical or open-ended fallback may stay, so these must be covered too, and by a hit that stays.
 */
function specificInItsPlace(set: RuleSet): Comparison {
  const mayBeLeft = ({ info }: ComparedHit): boolean => info.rank < CRITICAL && !info.openEnd;
  function givesWay(hit: ComparedHit, evidence: Evidence): boolean {
    const { info } = hit;
    const covers = ({ start, end }: Span): boolean => start <= startOf(hit) && endOf(hit) <= end;
    const overlaps = ({ start, end }: Span): boolean =>
      start < Math.min(endOf(hit), startOf(hit) + MIN_SECRET_BYTES) && startOf(hit) < end;
    // What lies between the lines of a logged key stays, unless it is a hit itself.
    const replacedBy = (other: ComparedHit): Span[] =>
      (!info.isPrivateKey && loggedLinesOf(other)) || [{ start: startOf(other), end: endOf(other) }];
    const meets = mayBeLeft(hit) ? overlaps : covers;
    const others = mayOverlap(hit, evidence);
    // A tail may add what it leaves.
    const reachesEnd = (other: ComparedHit): boolean =>
      !mayBeCutShort(other, hit) ||
      others.some(
        (tail) =>
          tail.info.openEnd &&
          startOf(tail) <= startOf(other) &&
          endOf(tail) > endOf(other) &&
          !mayBeCutShort(tail, hit),
      );
    // A fallback that begins well before it may give way itself, to a hit that ends there.
    const isUnsure = (other: ComparedHit): boolean =>
      other.info.rank < CRITICAL && startOf(other) + MIN_SECRET_BYTES <= startOf(hit);
    const wins = (other: ComparedHit): boolean =>
      (info.rank < Infinity ? outranks(other, hit) && !isUnsure(other) : !other.info.isGeneric) &&
      replacedBy(other).some(meets) &&
      (!mayBeLeft(hit) || reachesEnd(other)) &&
      !(info.openEnd && mayBeLeft(other) && givesWay(other, evidence));
    return others.some(wins);
  }
  let last: ComparedHit | undefined;
  return {
    fileUnder(hit) {
      if (!(hit.flags & HAS_SECRET_TEXT)) return undefined;
      // The cells of a table in base64 all replace the same digits, so one stands for them all.
      if (last?.rule === hit.rule && startOf(last) === startOf(hit) && endOf(last) === endOf(hit)) return undefined;
      last = hit;
      return scopeOf(set, hit.rule);
    },
    decide(hit, horizon, evidence) {
      const { rule, flags, info } = hit;
      if (!(flags & HAS_SECRET_TEXT && info.isGeneric)) return true;
      if (horizon.start < hit.end) return undefined;
      return !givesWay(hit, evidence(scopeOf(set, rule)));
    },
  };
}

const NO_EVIDENCE = new Evidence();

/** One comparison's state. What it passes on, and the horizon of that, go to the next. */
class Stage {
  private held: ComparedHit[] = [];
  private readonly evidence = new Map<unknown, Evidence>();

  constructor(private readonly comparison: Comparison) {}

  pass(hits: readonly ComparedHit[], horizon: Horizon): [ComparedHit[], Horizon] {
    const { comparison, evidence, held } = this;
    for (const hit of hits) {
      held.push(hit);
      const key = comparison.fileUnder(hit);
      if (key !== undefined) (evidence.get(key) ?? evidence.set(key, new Evidence()).get(key)!).hits.push(hit);
    }
    const evidenceFor = (key: unknown): Evidence => evidence.get(key) ?? NO_EVIDENCE;
    const passed: ComparedHit[] = [];
    let count = 0;
    for (; count < held.length; count++) {
      const stays = comparison.decide(held[count]!, horizon, evidenceFor);
      if (stays === undefined) break;
      if (stays) passed.push(held[count]!);
    }
    this.held = held.slice(count);
    const next = this.held[0] ?? horizon;
    for (const [key, kept] of evidence) evidence.set(key, kept.reaching(next.start - REACH));
    return [passed, next];
  }
}

/** For one input. */
export class Comparisons {
  /** Set after each piece but the last. */
  rescan: Rescan | undefined;
  /** Every hit that is still to be passed starts here or later. */
  settledTo = 0;
  /** A match that is stripped of line feeds can start after the piece that found it. */
  private early: ComparedHit[] = [];
  /** The hits that can decide about those still to be passed, or about the hits that decide about those. */
  private deciding: ComparedHit[] = [];
  private lastPassedStart = -1;
  private readonly stages: Stage[];

  constructor(set: RuleSet, isUtf16: boolean, redacts = false) {
    const generics = redacts ? specificInItsPlace(set) : specificBeforeGeneric(set);
    const comparisons = [...(isUtf16 ? [textBeforeRaw] : []), requirements(set), generics];
    this.stages = comparisons.map((comparison) => new Stage(comparison));
  }

  /** Takes a piece's hits, and gives those that are now known to stay, in order. */
  pass(hits: readonly ComparedHit[], horizon: Horizon): ComparedHit[] {
    const all = this.early.concat(hits).sort((a, b) => a.start - b.start || a.rule - b.rule || a.end - b.end);
    this.early = all.splice(firstWhere(all, ({ start }) => start >= horizon.start));
    const [passed, next] = this.stages.reduce<[ComparedHit[], Horizon]>(
      (flow, stage) => stage.pass(...flow),
      [all, horizon],
    );
    this.settledTo = next.start;
    this.lastPassedStart = passed.at(-1)?.start ?? this.lastPassedStart;
    if (horizon.start < Infinity) this.noteRescan(hits, next.start);
    return passed;
  }

  /** Whether a hit is evidence in one stage can depend on hits within its own reach in the stage before. */
  private noteRescan(hits: readonly ComparedHit[], reportFrom: number): void {
    const known = this.deciding.concat(hits);
    let from = reportFrom;
    for (let stage = 0; stage < this.stages.length; stage++) {
      const floor = from - REACH;
      this.deciding = known.filter((hit) => (hit.flags & WITNESS ? extentOf(hit) : hit.end) >= floor);
      for (const { table, row } of this.deciding) from = Math.min(from, cellOf(table, row, START));
    }
    this.rescan = this.lastPassedStart < reportFrom ? { from, reportFrom } : undefined;
  }
}
