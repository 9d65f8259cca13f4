/** Says of a match's start what the kernels would, which have not seen every match. Shader twin: check.wgsl. */
import { LINE_FEED } from '../../regex/haystack.js';
import * as layout from '../../rules/tables/layout.js';
import type { Surroundings } from '../context/surroundings.js';

const { DFA_FIRST_ROW, KEYED, LABELS, MAYBE, REJECT, START_REACH, VETO_AHEAD, VETO_BEHIND } = layout;
/** What the kernels see beyond the text. */
const EDGE = Uint8Array.of(LINE_FEED);

export class StartCheck {
  /** How many bytes the last DFA read. */
  private steps = 0;

  constructor(
    private readonly tables: Uint32Array,
    private readonly offset: number,
  ) {}

  passes(around: Surroundings, start: number): boolean {
    const isVetoed =
      this.run(VETO_BEHIND, around, start - 1, -1, START_REACH) === REJECT &&
      this.run(VETO_AHEAD, around, start, 1, START_REACH) === REJECT;
    if (isVetoed) return false;
    if (!this.tables[this.offset + KEYED] || this.run(KEYED, around, start - 1, 1, START_REACH + 1) !== REJECT)
      return true;
    const ahead = this.steps - 2;
    if (this.run(KEYED + 1, around, start, -1, START_REACH + 1) === MAYBE) return true;
    return this.run(LABELS, around, start + ahead, -1, ahead + this.steps) === MAYBE;
  }

  private run(which: number, around: Surroundings, from: number, direction: number, limit: number): number {
    const { tables } = this;
    const dfa = tables[this.offset + which]!;
    let row = DFA_FIRST_ROW;
    const { text } = around;
    const first = around.firstOffset;
    let at = from;
    for (let left = limit; left > 0 && row > MAYBE; left = limit - direction * (at - from)) {
      const isInText = at >= first && text.peek(at) >= 0;
      const { bytes, origin } = isInText ? text.cover(at) : { bytes: EDGE, origin: at };
      const room = !isInText ? 1 : direction > 0 ? text.to - at : at + 1 - Math.max(first, text.from);
      let i = (at - origin) | 0;
      for (const stop = (i + direction * Math.min(left, room)) | 0; i !== stop && row > MAYBE; i += direction) {
        const byte = bytes[i]!;
        row = tables[dfa + row + ((tables[dfa + (byte >> 2)]! >>> (8 * (byte & 3))) & 0xff)]!;
      }
      at = i + origin;
    }
    this.steps = direction * (at - from);
    return row;
  }
}
