// A worker's executor in the test's own thread, and the pieces that a scan would send it.
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_LIMITS } from '../../dist/src/base/limits.js';
import { CpuFinder } from '../../dist/src/cpu/finder.js';
import { FilePacker, totalSizeOf } from '../../dist/src/protocol/file-list.js';
import { packPieces } from '../../dist/src/protocol/piece-list.js';
import { DEFAULT_TUNING } from '../../dist/src/protocol/tuning.js';
import { buildSet } from '../../dist/src/rules/build-set.js';
import { matchOptionsOf } from '../../dist/src/scan/options.js';
import { Executor } from '../../dist/src/worker/executor.js';

export function executorFor(rules, scope = {}) {
  const set = buildSet([{ rules, ...scope }]);
  let answer;
  const executor = new Executor(
    new CpuFinder(),
    [],
    (message) => answer(message),
    () => {},
  );
  let isSetSent = false;

  /** Messages are cloned both ways, as they are between threads. */
  function run(task) {
    return new Promise((resolve, reject) => {
      answer = (message) => {
        if (message.type === 'done') resolve(structuredClone(message).done.outcome);
        if (message.type === 'failed') reject(new Error(message.reason));
      };
      executor.answer(structuredClone({ type: 'task', task, set: isSetSent ? set.digest : set, forget: [] }));
      isSetSent = true;
    });
  }

  return {
    set,
    options: (options = {}) => matchOptionsOf(set, options, DEFAULT_LIMITS, undefined),
    follow: (piece, request) => run({ type: 'follow', piece, request }),
    /** `scans` holds the pieces of each scan. On the host, a batch needs no launch and no memory plan. */
    batch: (scans, tuning) =>
      run({
        type: 'batch',
        pieces: packPieces(scans.flat()),
        pieceCounts: scans.map((pieces) => pieces.length),
        tuning: { ...DEFAULT_TUNING, ...tuning },
        textPlace: 'host',
      }),
  };
}

/** `text` is all that can be read, and lies at `offset` in its input. By default the piece is all of it. */
export function pieceOf(text, options, { offset = 0, start = offset, end, isFinal = true } = {}) {
  const bytes = Buffer.from(text);
  const readableEnd = offset + bytes.length;
  return {
    inputName: 'input',
    source: { kind: 'inline', start: offset, bytes },
    readable: { start: offset, end: readableEnd, isFinal },
    start,
    end: end ?? readableEnd,
    readableEnd,
    isFinal,
    options,
  };
}

/** `files` are `{ name, size, inode, mtimeMs }`. */
export function listPieceOf(folder, files, options) {
  const packer = new FilePacker();
  for (const { name, size, inode, mtimeMs = 0 } of files)
    packer.add(name, 'plain', size, inode, { mtimeMs, ctimeMs: 0, nonce: 0 });
  const list = { ...packer.take(), pathPrefix: `${folder}/`, namePrefix: 'top/', index: 0 };
  return { ...pieceOf('', options), end: totalSizeOf(list), readableEnd: totalSizeOf(list), files: list };
}

export function writeFiles(folder, texts) {
  return Object.entries(texts).map(([name, text]) => {
    writeFileSync(join(folder, name), text);
    const { size, ino, mtimeMs } = statSync(join(folder, name));
    return { name, size, inode: ino, mtimeMs };
  });
}
