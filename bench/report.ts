/** The table of targets, and that of the stages behind it. */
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
  readonly peer?: Figure & { readonly name: string };
  /** Bounds on the ratio to the peer or, without one, on the figure itself. */
  readonly atLeast?: number | undefined;
  readonly atMost?: number;
  /** The device's lowest ceiling for this work. */
  readonly ceiling?: { readonly name: string; readonly gbPerSecond: number };
  /** That of the median run. */
  readonly summary?: Summary;
  readonly note?: string;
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
    target: bound === undefined ? '' : `${atLeast ? '≥' : '≤'} ${bound}${peer ? '×' : ''}`,
    met: bound === undefined ? '' : isMet ? 'yes' : 'NO',
    roofline: ceiling ? `${rounded((100 * value) / ceiling.gbPerSecond)}% of ${ceiling.name}` : '',
    note: note ?? '',
  };
}

function stagesOf({ hits, telemetry: { stages, ...totals } }: Summary): Cells {
  const entries = Object.entries({ hits, ...totals, ...stages });
  return Object.fromEntries(
    entries.map(([name, value]) => [name, typeof value === 'number' ? Math.round(value) : value]),
  );
}

export class Report {
  private readonly rows: Cells[] = [];
  private readonly stages: Cells[] = [];
  private lastAt = performance.now();

  /** Prints the row at once. One that fails says why, and gives no figure. */
  async add(work: string, measure: () => Promise<Result>): Promise<void> {
    let cells: Cells;
    let stages: Cells = {};
    try {
      const result = await measure();
      cells = cellsOf(result);
      if (result.summary) this.stages.push({ work, ...(stages = stagesOf(result.summary)) });
    } catch (error) {
      cells = { measured: 'failed', note: (error as Error).message.replace(/\s+/g, ' ').slice(0, 400) };
      process.exitCode = 1;
    }
    this.rows.push({ work, measured: '', peer: '', ratio: '', target: '', met: '', roofline: '', ...cells });
    const seconds = ((performance.now() - this.lastAt) / 1000).toFixed(1);
    const facts = Object.entries({ ...cells, ...stages }).filter(([, value]) => value !== '');
    console.log(`${work} [${seconds} s]: ${facts.map((fact) => fact.join(' ')).join('; ')}`);
    this.lastAt = performance.now();
  }

  print(runs: number): void {
    console.log(`\nThe median of ${runs} runs, with the lowest and the highest.`);
    printTable(this.rows);
    if (this.stages.length === 0) return;
    console.log("The median run's telemetry. The stages' milliseconds are summed over workers.");
    printTable(this.stages);
  }
}
