/** Says of a match's start what the kernels would, which have not seen every match. Shader twin: check.wgsl. */
import { LINE_FEED } from '../../regex/haystack.js';
import * as layout from '../../rules/tables/layout.js';
import type { Surroundings } from '../context/surroundings.js';

const { DFA_FIRST_ROW, LABEL_AHEAD, LABEL_BEHIND, MAYBE, REJECT, START_REACH, VETO_AHEAD, VETO_BEHIND } = layout;
/** What the kernels see beyond the text. */
const EDGE = Uint8Array.of(LINE_FEED);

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
    const { text } = around;
    const first = around.firstOffset;
    for (let at = start + shift, left = START_REACH; left > 0 && row > MAYBE;) {
      const isInText = at < start ? at >= first : text.peek(at) >= 0;
      const { bytes, origin } = isInText ? text.cover(at) : { bytes: EDGE, origin: at };
      const room = !isInText ? 1 : direction > 0 ? text.to - at : at + 1 - Math.max(first, text.from);
      const count = Math.min(left, room);
      for (let i = (at - origin) | 0, stop = (i + direction * count) | 0; i !== stop && row > MAYBE; i += direction) {
        const byte = bytes[i]!;
        row = tables[dfa + row + ((tables[dfa + (byte >> 2)]! >>> (8 * (byte & 3))) & 0xff)]!;
      }
      at += direction * count;
      left -= count;
    }
    return row;
  }
}
