/** An input as far as its hits need it. */
import type { Encoding } from './signatures.js';

export type ArchiveView =
  /** The archive as it came, for `hex` and `bytes` rules only. */
  | { readonly kind: 'packed' }
  /** Its names, comments and other bytes that belong to no member, for the other rules. */
  | { readonly kind: 'shell'; offsetInArchive(offset: number): number };

export interface NamedInput {
  readonly name: string;
  readonly index: number;
  readonly encoding?: Encoding | undefined;
  readonly view?: ArchiveView | undefined;
}
