/** The strings that the filter looks for: the literals, and the keys of regexes. */
import { orbitOf } from '../../regex/fold.js';
import { encode } from '../../regex/utf8.js';
import { packStrings, type PackedStrings } from '../packed-strings.js';
import { BYTES_ROOT, TEXT_ROOT } from './layout.js';

export interface Keys {
  readonly strings: PackedStrings;
  readonly rules: readonly number[];
  readonly roots: readonly number[];
}

export class KeyCollector {
  private readonly strings: (string | Uint8Array)[] = [];
  private readonly rules: number[] = [];
  private readonly roots: number[] = [];

  get isEmpty(): boolean {
    return this.rules.length === 0;
  }

  addLiteral(rule: number, text: string, foldsBytes: boolean): void {
    this.add(rule, text, foldsBytes && Buffer.byteLength(text) > text.length);
  }

  /** Takes folded symbols. */
  addAnchor(rule: number, keys: readonly (readonly number[])[], isBytes: boolean): void {
    for (const key of keys) {
      const asBytes = isBytes && key.some((symbol) => symbol >= 0x80);
      const bytes = asBytes ? key.map((symbol) => Math.min(...orbitOf(symbol))) : key.flatMap(encode);
      this.add(rule, Uint8Array.from(bytes), asBytes);
    }
  }

  finish(): Keys {
    return { strings: packStrings(this.strings), rules: this.rules, roots: this.roots };
  }

  private add(rule: number, key: string | Uint8Array, asBytes: boolean): void {
    this.strings.push(key);
    this.rules.push(rule);
    this.roots.push(asBytes ? BYTES_ROOT : TEXT_ROOT);
  }
}
