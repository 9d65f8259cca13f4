/** Turns rules, one after another, into the tables that the kernels read. */
import { chooseAnchor, type Anchor } from '../../regex/anchor.js';
import { EMPTY, sequence, type Node } from '../../regex/ast.js';
import { FOLD_TABLE } from '../../regex/fold.js';
import { parse } from '../../regex/parse.js';
import { MAX_CHAR_BYTES } from '../../regex/utf8.js';
import { apartLead, mayTouchWords } from '../apart.js';
import type { RuleSet } from '../rule-set.js';
import type { MatchFlags } from '../rule.js';
import { keyedAmong, SPELLINGS, type SpellingName } from '../spellings.js';
import { buildCheckDfa } from './check-dfa.js';
import { writeGrams } from './grams.js';
import { KeyCollector } from './keys.js';
import { buildKeyedDfas, buildLabelDfa, buildNearbyDfas } from './label-check.js';
import * as layout from './layout.js';
import { compiledSigns, MAX_SIGNS } from './run-signs.js';
import type { StartTests } from './start-tests.js';
import { foldedAt, lengthOf, mix, symbolOf } from './symbols.js';
import { TableWriter } from './table-writer.js';
import { writeTrie } from './trie.js';
import { buildVetoDfa } from './veto.js';
import { TABLE_SIGN } from './table-sign.js';
import { COMMON_KEYS, pack, planWindows } from './window-plan.js';
import { addGroups, writeWindows, type AnchoredRule } from './windows.js';

const STATES_PER_SET = 160_000;
const MAX_STATES_PER_DFA = 512;
const MIN_STATES_PER_DFA = 12;
/** For rules whose keys are common words. Only their DFAs are often read as far as where they were cut off. */
const SPARE_STATES = 16_000;

export class TableBuilder {
  /** The states and transitions of all automata so far. */
  readonly graph = { states: 0, transitions: 0 };
  private readonly writer = new TableWriter();
  private readonly keys = new KeyCollector();
  private readonly regexes: AnchoredRule[] = [];
  private readonly checks: Uint32Array;
  private readonly maxStates: number;
  private spareStates = SPARE_STATES;
  private knownApartDfa: Uint32Array | undefined;

  constructor(
    private readonly ruleCount: number,
    regexCount: number,
  ) {
    this.checks = new Uint32Array(2 * (ruleCount + MAX_SIGNS + 1));
    this.maxStates = Math.max(MIN_STATES_PER_DFA, Math.min(MAX_STATES_PER_DFA, STATES_PER_SET / regexCount));
    this.writer.header[layout.AT_CHECKS] = this.writer.add(this.checks);
    this.writer.header[layout.AT_FOLDS] = this.writer.add(FOLD_TABLE);
  }

  addLiteral(rule: number, text: string, match: MatchFlags): void {
    const { caseInsensitive = false, bytes = false, wholeWord, indicator } = match;
    this.keys.addLiteral(rule, text, caseInsensitive && bytes);
    const encoded = Buffer.from(text);
    let hash = 0;
    let steps = 0;
    let at = 0;
    for (; at < encoded.length && steps < layout.STEP_LIMIT / MAX_CHAR_BYTES; steps++) {
      const folded = foldedAt(encoded, at, !bytes);
      hash = mix(hash, caseInsensitive ? symbolOf(folded) : encoded[at]!);
      at += caseInsensitive ? lengthOf(folded) : 1;
    }
    let flags = layout.CHECK_LITERAL;
    if (caseInsensitive) flags |= bytes ? layout.CHECK_FOLD : layout.CHECK_FOLD | layout.CHECK_DECODE;
    const isApart = indicator && !mayTouchWords(text);
    if (wholeWord) flags |= layout.CHECK_NO_WORD_BEFORE;
    else if (isApart) {
      flags |= layout.CHECK_APART;
      this.writer.header[layout.AT_APART] ||= this.writer.add(this.apartDfa);
    }
    if ((wholeWord || isApart) && at === encoded.length) flags |= layout.CHECK_NO_WORD_AFTER;
    this.checks[2 * rule] = flags | (steps << layout.CHECK_STEP_SHIFT);
    this.checks[2 * rule + 1] = hash;
  }

  /** With `isApart`, a match that follows a word will be dropped, so the kernels need not report it. */
  addRegex(rule: number, anchor: Anchor, isBytes: boolean, isApart = false): void {
    const isCommon = 'keys' in anchor && anchor.cost > COMMON_KEYS && this.spareStates > 0;
    const statesBefore = this.graph.states;
    const forward = this.checkDfa(anchor.rest, false, isCommon ? 2 * this.maxStates : this.maxStates);
    if (isCommon) this.spareStates -= Math.max(0, this.graph.states - statesBefore - this.maxStates);
    const backward = this.leadDfa(anchor.lead, isApart);
    writeChecks(this.writer, this.checks, rule, { forward, backward });
    this.regexes.push({ rule, anchor, isBytes, forward, backward });
  }

  /** Returns the check's offset. */
  addStartCheck(rule: number, anchor: Anchor, { veto, labels, dropsKeyed, nearby }: StartTests): number {
    const dfas = new Uint32Array(layout.START_WORDS);
    const put = (first: number, ...tables: Uint32Array[]): void =>
      tables.forEach((table, i) => (dfas[first + i] = this.writer.add(table)));
    if (anchor.lead.maxLength > 0) dfas[layout.LEAD] = this.checks[2 * rule + 1]!;
    put(layout.VETO_BEHIND, buildVetoDfa(veto?.behind, true, layout.MAYBE));
    put(layout.VETO_AHEAD, buildVetoDfa(veto?.ahead, false, layout.REJECT));
    if (labels) put(layout.LABELS, buildLabelDfa(labels));
    if (dropsKeyed) put(layout.KEYED, ...buildKeyedDfas());
    if (nearby) put(layout.NEARBY, ...buildNearbyDfas(anchor, nearby));
    const offset = this.writer.add(dfas);
    this.checks[2 * rule + 1] = layout.CHECK_START | offset;
    return offset;
  }

  finish(
    hasSigns: boolean,
    spellings: readonly SpellingName[],
    needsTables: boolean,
  ): Pick<RuleSet, 'tables' | 'signs' | 'tableSign'> {
    const keyedSigns = hasSigns ? keyedAmong(spellings) : [];
    for (const [i, name] of keyedSigns.entries())
      this.addRegex(
        this.ruleCount + compiledSigns().length + i,
        chooseAnchor(parse(SPELLINGS[name].sign.source)),
        false,
      );
    const tableSign = needsTables ? this.ruleCount + MAX_SIGNS : undefined;
    if (tableSign) this.addRegex(tableSign, chooseAnchor(parse(`(?i)${TABLE_SIGN.source}`)), false);
    const { words, keyed } = planWindows(this.regexes, !this.keys.isEmpty);
    for (const { rule, anchor, isBytes } of keyed)
      if ('keys' in anchor) this.keys.addAnchor(rule, anchor.keys, isBytes);
    const keys = this.keys.finish();
    writeGrams(this.writer, keys);
    const nodeCount = writeTrie(this.writer, keys);
    this.graph.states += nodeCount;
    this.graph.transitions += nodeCount;
    writeWindows(this.writer, words);
    const signs = hasSigns ? this.addSigns(keyedSigns) : undefined;
    return { tables: this.writer.finish(), signs, tableSign };
  }

  /** Their groups must follow those of the rules. */
  private addSigns(keyed: readonly SpellingName[]): RuleSet['signs'] {
    const signs = compiledSigns();
    const groupCount = writeSigns(this.writer, this.checks, this.ruleCount);
    const of = [...signs.map((sign) => sign.of), ...keyed.map((name) => [name])];
    return { of, screens: signs.map(({ screen }) => screen), groupCount, tables: this.signsAlone() };
  }

  private signsAlone(): Uint32Array {
    const [writer, checks] = [new TableWriter(), new Uint32Array(this.checks.length)];
    writer.header[layout.AT_CHECKS] = writer.add(checks);
    writeWindows(writer, []);
    writer.header[layout.WINDOW_GROUP_COUNT] = writeSigns(writer, checks, this.ruleCount);
    return writer.finish();
  }

  private get apartDfa(): Uint32Array {
    return (this.knownApartDfa ??= this.checkDfa(apartLead(), true, MAX_STATES_PER_DFA));
  }

  private leadDfa(lead: Node, isApart: boolean): Uint32Array | undefined {
    if (lead === EMPTY) return isApart ? this.apartDfa : undefined;
    return this.checkDfa(isApart ? sequence([apartLead(), lead]) : lead, true);
  }

  private checkDfa(tree: Node, backward: boolean, maxStates = this.maxStates): Uint32Array {
    const table = buildCheckDfa(tree, backward, maxStates);
    const cells = table.length - layout.DFA_FIRST_ROW;
    this.graph.states += cells / (1 + Math.max(...new Uint8Array(table.buffer, 0, 256)));
    this.graph.transitions += cells;
    return table;
  }
}

function writeChecks(
  writer: TableWriter,
  checks: Uint32Array,
  rule: number,
  { forward, backward }: Pick<AnchoredRule, 'forward' | 'backward'>,
): void {
  checks[2 * rule] = 2 * writer.add(forward);
  if (backward) checks[2 * rule + 1] = writer.add(backward);
}

/** Numbers them from `firstRule` on. Returns how many groups of windows they take. */
function writeSigns(writer: TableWriter, checks: Uint32Array, firstRule: number): number {
  const signs = compiledSigns();
  const windows = signs.flatMap((sign, i) => sign.windows.map((window) => ({ ...window, rule: firstRule + i })));
  const groupCount = addGroups(writer, pack(windows));
  signs.forEach((sign, i) => writeChecks(writer, checks, firstRule + i, sign));
  return groupCount;
}
