/** Has workers follow a rule past a piece, and waits for the bytes that this needs. */
import type { Queue } from '../dispatch/queue.js';
import type { Content } from '../inputs/input.js';
import type { Piece } from '../protocol/piece.js';
import { UnreadableError } from '../protocol/source.js';
import type { Follower } from './join.js';
import type { Meter } from './meter.js';
import type { ScanWindow } from './window.js';

export function followerFor(content: Content, piece: Piece, window: ScanWindow, queue: Queue, meter: Meter): Follower {
  const { set } = window.options;
  let length = 0;
  const waitFor = async (start: number, end: number, needed: number): Promise<void> => {
    content.hold(start, end);
    await window.until(() => {
      // An upload runs only a little ahead of what is held.
      if (needed > length + 1) content.hold(start, content.length);
      return content.ended || content.length >= needed;
    });
  };
  return {
    follow: async (request) => {
      for (;;) {
        length = content.length;
        const readable = { start: piece.readable.start, end: length, isFinal: content.ended };
        const whole = { ...piece, readable, source: window.cutter.sourceOf(content, readable) };
        const { outcome, measures } = await queue.follow(set, { type: 'follow', piece: whole, request }, window.signal);
        meter.add(measures);
        window.history.workerMs += measures.ms.resolve;
        if (outcome.type === 'unreadable') throw new UnreadableError(outcome.message);
        if (outcome.type === 'followed') return outcome;
        await waitFor(request.cursor, length, outcome.needed);
      }
    },
    waitForBytes: (start, end) => waitFor(start, end, length + 1),
  };
}
