/** Says of a match's start what the kernels would, which have not seen every match. Shader twin: check.wgsl. */
import { LINE_FEED } from '../../regex/haystack.js';
import * as layout from '../../rules/tables/layout.js';
import type { Surroundings } from '../context/surroundings.js';

const { DFA_FIRST_ROW, LABEL_AHEAD, LABEL_BEHIND, MAYBE, REJECT, START_REACH, VETO_AHEAD, VETO_BEHIND } = layout;

export class StartCheck {
  constructor(
    private readonly tables: Uint32Array,
    private readonly offset: number,
  ) {}

  passes(around: Surroundings, start: number): boolean {
    if (this.run(VETO_BEHIND, around, start, -1, -1) === REJECT && this.run(VETO_AHEAD, around, start, 0, 1) === REJECT)
      return false;
    if (!this.tables[this.offset + LABEL_AHEAD] || this.run(LABEL_AHEAD, around, start, -1, 1) !== REJECT) return true;
    return this.run(LABEL_BEHIND, around, start, -1, -1) === MAYBE;
  }

  /** Reads from `start + shift` on. */
  private run(which: number, around: Surroundings, start: number, shift: number, direction: number): number {
    const { tables } = this;
    const dfa = tables[this.offset + which]!;
    let row = DFA_FIRST_ROW;
    for (let at = start + shift, steps = 0; steps < START_REACH && row > MAYBE; at += direction, steps++) {
      const read = at < start ? around.before(at + 1) : around.text.peek(at);
      const byte = read < 0 ? LINE_FEED : read;
      row = tables[dfa + row + ((tables[dfa + (byte >> 2)]! >>> (8 * (byte & 3))) & 0xff)]!;
    }
    return row;
  }
}
