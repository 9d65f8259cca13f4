/**
 * A veto drops a match for what stands around its start, as it does the digits of a fraction. The filters would drop it
 * too, but a table of numbers has one every few bytes, so the kernels must not hand them to the host.
 */
import { choice, type Node } from '../../regex/ast.js';
import { DEAD, LazyDfa, type StateId } from '../../regex/dfa.js';
import { EDGE } from '../../regex/look.js';
import { buildNfa } from '../../regex/nfa.js';
import { parse } from '../../regex/parse.js';
import type { Rule } from '../rule.js';
import { MAYBE, REJECT } from './layout.js';
import { tableOf } from './step-table.js';

/** Longer patterns are left to the filters. */
const MAX_BYTES = 16;

/** No table's header is indented by two spaces or has the marks of code. With a quote on it, the line may be the rest of a cell. */
const NO_HEADER_BEHIND = String.raw`(?:^  |^ \* |[={}])[^"\r\n]*|\w \*\w*`;
const NO_QUOTE_AHEAD = String.raw`[^"\r\n]*(?:\r|$)`;

export interface Veto {
  /** Must match up to the start. */
  readonly behind: Node;
  /** Must match from the start on, if there is one. */
  readonly ahead?: Node;
}

/** `sharing` are the rules that are `foundBy` this one. */
export function vetoOf(rule: Rule, sharing: readonly Rule[] | undefined): Veto | undefined {
  if (rule.column) return { behind: parse(NO_HEADER_BEHIND), ahead: parse(NO_QUOTE_AHEAD) };
  if (!sharing) {
    // As `isOtherNumber` has it. Without `overlapping`, a dropped match would still use up its bytes.
    const isCard = rule.validator === 'payment-card' && rule.overlapping && !rule.secretGroup;
    return isCard ? { behind: parse(String.raw`\d\.`), ahead: parse(String.raw`\d{13}`) } : undefined;
  }
  if (!rule.skipReport) return undefined;
  const [first = [], ...others] = sharing.map(excusesBefore);
  const common = first
    .filter((pattern) => others.every((patterns) => patterns.includes(pattern)))
    .map((pattern) => parse(pattern))
    .filter(({ minLength, maxLength }) => minLength > 0 && maxLength <= MAX_BYTES);
  return common.length > 0 ? { behind: choice(common) } : undefined;
}

/** The patterns that excuse a match by themselves, where they stand before it. */
function excusesBefore({ allow = [] }: Rule): readonly string[] {
  return allow.flatMap(({ regexTarget, regexes = [], condition, unlessRandom }) =>
    regexTarget === 'before' && condition === undefined && !unlessRandom ? regexes : [],
  );
}

/** Rejects where the pattern surely matches, on the line and in ASCII. Without a pattern it gives `otherwise`. */
export function buildVetoDfa(
  tree: Node | undefined,
  backward: boolean,
  otherwise: typeof MAYBE | typeof REJECT,
): Uint32Array {
  if (!tree) return tableOf('start', () => otherwise);
  const nfa = buildNfa(tree, { backward });
  const dfa = new LazyDfa(nfa, { initial: [nfa.start], preferFirst: false, cacheWords: Infinity });
  return tableOf<readonly [StateId]>([dfa.start(EDGE)], ([state], char) => {
    if (char === '\n') return dfa.matchesAtEdge(state) ? REJECT : MAYBE;
    if (char > '\x7f') return MAYBE;
    const cell = dfa.transition(state, char.charCodeAt(0));
    return cell & 1 ? REJECT : cell >> 1 === DEAD ? MAYBE : [cell >> 1];
  });
}
