// The CPU backend's kernels. `npm run wasm` compiles them into src/cpu/kernel-code.ts.
import { dense } from './dense';
import { filter } from './filter';
import { begin, flush } from './verify';

export { use } from './common';
export { locate } from './locate';

/** The memory from here on is the host's to lay out. */
export function firstFree(): usize {
  return __heap_base;
}

/** Finds the survivors that are anchored in this range. Only with `hasMarks` are unlabelled candidates told from them. */
export function find(from: usize, to: usize, hasMarks: bool): void {
  begin(hasMarks);
  filter(from, to);
  dense(from, to);
  flush();
}
