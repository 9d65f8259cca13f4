/** A progress bar on standard error, for a terminal and a scan that takes a while. */
import type { Workload } from '../scan/workload.js';
import { counted, ERASE_LINE, formatBytes, isTerminal } from '../terminal.js';

const FIRST_DRAW_MS = 300;
const REDRAW_MS = 100;
const BAR_CELLS = 20;

export class Progress {
  bytes = 0;
  rounds = 0;
  private total: number | undefined;
  private isShown = false;
  private timer: NodeJS.Timeout | undefined;
  private readonly stopping = new AbortController();

  constructor(private readonly workload: Workload) {
    if (!isTerminal(process.stderr)) return;
    this.timer = setTimeout(() => {
      // The scan itself reports whatever cannot be read.
      workload.measure(this.stopping.signal).then(
        (total) => (this.total = total),
        () => undefined,
      );
      this.timer = setInterval(() => this.draw(), REDRAW_MS);
    }, FIRST_DRAW_MS);
  }

  /** Call before anything else is printed. */
  erase(): void {
    if (this.isShown) process.stderr.write(ERASE_LINE);
    this.isShown = false;
  }

  stop(): void {
    clearInterval(this.timer);
    this.stopping.abort();
    this.erase();
  }

  private draw(): void {
    const { total, bytes, rounds } = this;
    const isInBytes = this.workload.unit === 'byte';
    let line = `${formatBytes(bytes)} scanned`;
    if (total) {
      // Archives give more bytes than they take.
      const share = Math.min(0.99, (isInBytes ? bytes : rounds) / total);
      const bar = '#'.repeat(Math.round(share * BAR_CELLS)).padEnd(BAR_CELLS, '-');
      const amount = isInBytes
        ? `${formatBytes(bytes)} of ${formatBytes(total)}`
        : `${rounds} of ${counted(total, 'commit')}`;
      line = `[${bar}] ${Math.floor(100 * share)}% ${amount}`;
    }
    // A line that wrapped could not be erased.
    process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
    this.isShown = true;
  }
}
