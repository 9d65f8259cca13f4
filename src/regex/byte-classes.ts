/** Groups the bytes that an NFA cannot tell apart, so that a DFA row has one cell per class rather than 256. */
import { KIND_OF_BYTE } from './look.js';
import { LOOK } from './nfa-states.js';
import type { Nfa } from './nfa.js';

export interface ByteClasses {
  readonly classOf: Uint8Array;
  /** One byte of each class. */
  readonly samples: readonly number[];
  readonly hasLooks: boolean;
}

export function classifyBytes(nfa: Nfa): ByteClasses {
  const hasLooks = nfa.kinds.includes(LOOK);
  const labels = hasLooks ? Array.from(KIND_OF_BYTE) : new Array<number>(256).fill(0);
  let unusedLabel = 256;
  for (const edges of new Set(nfa.edges)) {
    // Bytes stay together if they were together and lead to the same place.
    const relabelled = new Map<number, number>();
    for (let i = 0; i < edges.length; i += 3) {
      for (let byte = edges[i]!; byte <= edges[i + 1]!; byte++) {
        const key = labels[byte]! * 2 ** 16 + edges[i + 2]!;
        if (!relabelled.has(key)) relabelled.set(key, unusedLabel++);
        labels[byte] = relabelled.get(key)!;
      }
    }
  }
  const distinct = [...new Set(labels)];
  return {
    classOf: Uint8Array.from(labels, (label) => distinct.indexOf(label)),
    samples: distinct.map((label) => labels.indexOf(label)),
    hasLooks,
  };
}
