/** Decides what the kernels can test of the text around a rule's matches. */
import type { Anchor } from '../../regex/anchor.js';
import { DEFAULT_WORDS_AFTER, treeOf, type Rule, type Scope } from '../rule.js';
import type { Nearby } from './label-check.js';
import { MAX_LABELLED_BYTES } from './layout.js';
import { vetoOf, type Veto } from './veto.js';

/** The DFA of more takes too long to build. */
const MAX_LABELS = 100;

export interface StartTests {
  readonly veto: Veto | undefined;
  /** The words that rules need. */
  readonly labels: readonly string[] | undefined;
  /** Whether it has `KEYED`. */
  readonly dropsKeyed: boolean;
  readonly nearby: Nearby | undefined;
}

/** `sharing` are the rules that are `foundBy` this one. */
export function startTestsOf(
  rule: Rule,
  anchor: Anchor,
  { dialect }: Scope,
  sharing: readonly Rule[] | undefined,
): StartTests | undefined {
  const veto = vetoOf(rule, sharing);
  const rules = sharing ?? [rule];
  const [labelled, others] = [rules.filter(needsLabel), rules.filter((one) => !needsLabel(one))];
  // The context of a group or of a cell is not that of the match.
  const isAroundMatch = sharing ? rule.skipReport === true : !rule.secretGroup && !rule.column && !dialect;
  if (!isAroundMatch || labelled.length === 0) return veto && { ...NO_LABELS, veto };
  const dropsKeyed = sharing !== undefined && others.length === 0;
  const { lead, rest } = anchor;
  const isShort = rest.minLength > 0 && lead.maxLength + rest.maxLength <= MAX_LABELLED_BYTES;
  const wordsAfter = Math.max(...rules.map(({ context }) => context?.after ?? DEFAULT_WORDS_AFTER));
  const nearby =
    isShort && (others.length === 0 || lead.maxLength === 0) ? { wordsAfter, others: others.map(treeOf) } : undefined;
  const labels = labelled.flatMap(labelsOf);
  if (!dropsKeyed && (!nearby || labels.length > MAX_LABELS)) return veto && { ...NO_LABELS, veto };
  return { veto, labels, dropsKeyed, nearby };
}

/** Whether hits can depend on them. The others only save time. */
export const dropsMatches = ({ veto, dropsKeyed }: StartTests): boolean => veto !== undefined || dropsKeyed;

const NO_LABELS = { labels: undefined, dropsKeyed: false, nearby: undefined };

const labelsOf = ({ context }: Rule): string[] => [...(context?.words ?? []), ...(context?.fieldWords ?? [])];
const needsLabel = (rule: Rule): boolean => labelsOf(rule).length > 0;
