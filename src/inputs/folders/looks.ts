/** An input thread's side of `../looks.ts`. */
import { closeSync, readSync, realpathSync } from 'node:fs';
import { signatureOfEnds } from '../../formats/signature.js';
import { EDGE_BYTES, TAIL_BYTES } from '../../formats/tail.js';
import type { Looks, LookTask } from '../../protocol/listing.js';
import { openSource } from '../../protocol/source.js';
import { examine } from './children.js';
import { toPath } from './exact.js';

const [head, tail] = [Buffer.alloc(EDGE_BYTES), Buffer.alloc(TAIL_BYTES)];

const LOOKS: { [Kind in keyof Looks]: (subject: Looks[Kind]['subject']) => Looks[Kind]['found'] } = {
  realPath: (path) => realpathSync.native(toPath(path), 'latin1'),
  info: (path) => examine(path, false),
  signature({ source, size, name }) {
    const fd = openSource(source);
    const read = (target: Buffer, start: number, length: number): Buffer =>
      target.subarray(0, readSync(fd, target, 0, length, (source.offset ?? 0) + start));
    try {
      const last = read(tail, Math.max(0, size - TAIL_BYTES), Math.min(size, TAIL_BYTES));
      return signatureOfEnds(size > TAIL_BYTES ? read(head, 0, EDGE_BYTES) : last, last, name, size);
    } finally {
      closeSync(fd);
    }
  },
};

export function look({ kind, subjects }: LookTask): unknown[] {
  return subjects.map((subject) => {
    try {
      return LOOKS[kind](subject as never);
    } catch {
      return undefined;
    }
  });
}
