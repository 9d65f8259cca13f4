/** The table of targets, and that of the stages behind it. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { unlessAborted } from '../src/base/abort.js';
import type { Summary } from '../src/protocol/summary.js';
import { median } from './ranks.js';
import { printTable } from './table.js';

/** One value for each run. */
export interface Figure {
  readonly values: readonly number[];
  readonly unit: string;
}

export interface Result {
  readonly measured: Figure;
  readonly peer?: (Figure & { readonly name: string }) | undefined;
  /** Bounds on the ratio to the peer or, without one, on the figure itself. */
  readonly atLeast?: number | undefined;
  readonly atMost?: number | undefined;
  /** The device's lowest ceiling for this work. */
  readonly ceiling?: { readonly name: string; readonly gbPerSecond: number } | undefined;
  /** That of the median run. */
  readonly summary?: Summary;
  readonly note?: string | undefined;
}

/** A row as `--json` saves it. One that failed has only `error`. */
export interface SavedRow extends Partial<Omit<Result, 'summary'>> {
  readonly work: string;
  readonly telemetry?: Summary['telemetry'] | undefined;
  readonly error?: string;
}

export interface Saved {
  readonly cores: number;
  /** The description of each service. */
  readonly services: Record<string, string>;
  readonly rows: SavedRow[];
}

type Cells = Record<string, string | number>;

export function rateOf(bytes: number, ms: readonly number[]): Figure {
  return { values: ms.map((time) => bytes / time / 1e6), unit: 'GB/s' };
}

export const rounded = (value: number): string =>
  String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

function describe({ values, unit }: Figure): string {
  const spread = values.length > 1 ? ` (${rounded(Math.min(...values))}–${rounded(Math.max(...values))})` : '';
  return `${rounded(median(values))} ${unit}${spread}`;
}

function cellsOf({ measured, peer, atLeast, atMost, ceiling, note }: Result): Cells {
  const value = median(measured.values);
  const judged = peer ? value / median(peer.values) : value;
  const bound = atLeast ?? atMost;
  const isMet = judged >= (atLeast ?? -Infinity) && judged <= (atMost ?? Infinity);
  return {
    measured: describe(measured),
    peer: peer ? `${peer.name}: ${describe(peer)}` : '',
    ratio: peer ? rounded(judged) : '',
    target: bound === undefined ? '' : `${atLeast ? '≥' : '≤'} ${rounded(bound)}${peer ? '×' : ''}`,
    met: bound === undefined ? '' : isMet ? 'yes' : 'NO',
    roofline: ceiling ? `${rounded((100 * value) / ceiling.gbPerSecond)}% of ${ceiling.name}` : '',
    note: note ?? '',
  };
}

function stagesOf({ hits, telemetry: { stages, busyMs, ...totals } }: Summary): Cells {
  const entries = Object.entries({ hits, ...totals, ...stages, list: busyMs!.list, render: busyMs!.render });
  return Object.fromEntries(
    entries.map(([name, value]) => [name, typeof value === 'number' ? Math.round(value) : value]),
  );
}

export class Report {
  readonly saved: Saved = { cores: availableParallelism(), services: {}, rows: [] };
  private readonly rows: Cells[] = [];
  private readonly stages: Cells[] = [];
  private lastAt = performance.now();
  private readonly signals = new AsyncLocalStorage<AbortSignal>();

  constructor(
    private readonly settings: { readonly rowCap: number; readonly json?: string },
    /** Ends whatever a row that took too long has left running. */
    private readonly onCap: () => Promise<void>,
  ) {}

  /** Aborts when the caller's row has had its time. */
  get signal(): AbortSignal {
    return this.signals.getStore() ?? new AbortController().signal;
  }

  /** The row has had half of its time, and should make do with the runs that it has. */
  get isLate(): boolean {
    return performance.now() - this.lastAt > this.settings.rowCap / 2;
  }

  /** Prints and saves the row at once. One that fails says why, and gives no figure. */
  async add(work: string, measure: () => Promise<Result>): Promise<void> {
    const { rowCap, json } = this.settings;
    const control = new AbortController();
    const timer = setTimeout(() => control.abort(new Error(`it was stopped after ${rowCap / 1000} s`)), rowCap);
    let cells: Cells;
    let stages: Cells = {};
    try {
      const { summary, ...result } = await unlessAborted(this.signals.run(control.signal, measure), control.signal);
      cells = cellsOf(result);
      if (summary) this.stages.push({ work, ...(stages = stagesOf(summary)) });
      const { measured, peer, atLeast, atMost, ceiling, note } = result;
      this.saved.rows.push({ work, measured, peer, atLeast, atMost, ceiling, note, telemetry: summary?.telemetry });
    } catch (error) {
      const note = (error as Error).message.replace(/\s+/g, ' ').slice(0, 400);
      cells = { measured: 'failed', note };
      this.saved.rows.push({ work, error: note });
      process.exitCode = 1;
    }
    clearTimeout(timer);
    if (control.signal.aborted) await this.onCap();
    if (json) writeFileSync(json, `${JSON.stringify(this.saved)}\n`);
    this.rows.push({ work, measured: '', peer: '', ratio: '', target: '', met: '', roofline: '', ...cells });
    const seconds = ((performance.now() - this.lastAt) / 1000).toFixed(1);
    const facts = Object.entries({ ...cells, ...stages }).filter(([, value]) => value !== '');
    console.log(`${work} [${seconds} s]: ${facts.map((fact) => fact.join(' ')).join('; ')}`);
    this.lastAt = performance.now();
  }

  print(runs: number): void {
    console.log(`\nThe median of up to ${runs} runs, with the lowest and the highest.`);
    printTable(this.rows);
    if (this.stages.length === 0) return;
    console.log("The median run's telemetry. The stages' milliseconds are summed over workers.");
    printTable(this.stages);
  }
}
