/** Shows an input's bytes to the thread that unpacks it, and gives up those of an upload once they are read. */
import { asError } from '../../base/errors.js';
import { MiB } from '../../base/limits.js';
import type { Window } from '../../protocol/unpacking.js';
import type { Content } from '../input.js';

const WINDOW_BYTES = 4 * MiB;

export function windowOf(content: Content, start: number): Window {
  const { length, ended } = content;
  const end = content.isHeld ? Math.min(length, start + WINDOW_BYTES) : length;
  return { source: content.source(start, end), end, length, ended };
}

export class WindowSender {
  private need: { start: number; length: number } | undefined;

  constructor(
    private readonly content: Content,
    private readonly send: (window: Window) => void,
    private readonly fail: (error: Error) => void,
  ) {
    content.onChange = () => this.answer();
  }

  request(start: number, length: number): void {
    this.need = { start, length };
    this.content.release(start);
    this.answer();
  }

  stop(): void {
    this.need = undefined;
  }

  private answer(): void {
    const { content, need } = this;
    if (content.error) {
      this.fail(content.error);
      return;
    }
    if (!need) return;
    if (content.ended || content.length >= need.length) {
      this.need = undefined;
      this.send(windowOf(content, need.start));
      return;
    }
    try {
      content.hold(need.start, content.length);
    } catch (error) {
      this.fail(asError(error));
    }
  }
}
