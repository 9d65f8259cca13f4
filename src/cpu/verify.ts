/** The verify stage: checks each candidate and keeps the survivors. Shader twin: `verify.wgsl`. */
import { isWordByte } from '../regex/look.js';
import * as layout from '../rules/tables/layout.js';
import { foldedAt, lengthOf, mix, symbolOf } from '../rules/tables/symbols.js';

const { AT_CHECKS, CHECK_LITERAL, DFA_FIRST_ROW, MAYBE, STEP_LIMIT } = layout;

export class Verifier {
  /** How many candidates were offered. */
  frontier = 0;
  count = 0;
  private pairs: Uint32Array = new Uint32Array(1024);
  private readonly tableBytes: Uint8Array;
  private readonly checks: number;

  constructor(
    private readonly tables: Int32Array,
    private readonly text: Uint8Array,
    private readonly maxSurvivors: number,
  ) {
    this.tableBytes = new Uint8Array(tables.buffer, tables.byteOffset, tables.byteLength);
    this.checks = tables[AT_CHECKS]!;
  }

  get isCrowded(): boolean {
    return this.count > this.maxSurvivors;
  }

  get survivors(): Uint32Array {
    return this.pairs.subarray(0, 2 * this.count);
  }

  offer(rule: number, position: number): void {
    this.frontier++;
    const first = this.tables[this.checks + 2 * rule]!;
    const second = this.tables[this.checks + 2 * rule + 1]!;
    const survives =
      first & CHECK_LITERAL
        ? this.checkLiteral(first, second, position)
        : this.runDfa(first >>> 1, position - 1, 1) && (second === 0 || this.runDfa(second, position, -1));
    if (!survives) return;
    if (2 * this.count === this.pairs.length) {
      const larger = new Uint32Array(2 * this.pairs.length);
      larger.set(this.pairs);
      this.pairs = larger;
    }
    this.pairs[2 * this.count] = position;
    this.pairs[2 * this.count++ + 1] = rule;
  }

  private runDfa(dfa: number, from: number, direction: number): boolean {
    const { tables, tableBytes, text } = this;
    const stop = direction > 0 ? Math.min(from + STEP_LIMIT, text.length) : Math.max(from - STEP_LIMIT, -1);
    let row = DFA_FIRST_ROW;
    for (let at = from; at !== stop; at += direction) {
      row = tables[dfa + row + tableBytes[4 * dfa + text[at]!]!]!;
      if (row <= MAYBE) return row === MAYBE;
    }
    return true;
  }

  private checkLiteral(flags: number, expected: number, position: number): boolean {
    const { text } = this;
    if (flags & layout.CHECK_NO_WORD_BEFORE && isWordByte(text[position - 1]!)) return false;
    let hash = 0;
    let at = position;
    for (let steps = flags >>> layout.CHECK_STEP_SHIFT; steps > 0; steps--) {
      if (at + 4 >= text.length) return false;
      if (flags & layout.CHECK_FOLD) {
        const folded = foldedAt(text, at, (flags & layout.CHECK_DECODE) !== 0);
        hash = mix(hash, symbolOf(folded));
        at += lengthOf(folded);
      } else {
        hash = mix(hash, text[at++]!);
      }
    }
    return hash === expected && !(flags & layout.CHECK_NO_WORD_AFTER && isWordByte(text[at]!));
  }
}
