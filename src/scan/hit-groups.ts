/** Gathers hits into groups of about the same amount of text. */
import type { Hit } from '../protocol/hit.js';

const GROUP_LENGTH = 256 * 1024;
const TYPICAL_HIT_LENGTH = 256;

export class HitGroups {
  private hits: Hit[] = [];
  private length = 0;

  get isEmpty(): boolean {
    return this.hits.length === 0;
  }

  /** Returns whether the group is full. */
  add(hit: Hit): boolean {
    this.hits.push(hit);
    this.length += TYPICAL_HIT_LENGTH + (hit.text === undefined ? 0 : revealedLength(hit));
    return this.length >= GROUP_LENGTH;
  }

  take(): Hit[] {
    const { hits } = this;
    [this.hits, this.length] = [[], 0];
    return hits;
  }
}

function revealedLength({ text = '', lineText = '', before = [], after = [] }: Hit): number {
  return [text, lineText, ...before, ...after].reduce((total, part) => total + part.length, 0);
}
