/** The spans that are still to be replaced, in order of their starts. There can be millions, so they are no objects. */

/** A span's cells. The encoding and the token's two are copied from its row of the hit table. */
export const [SPAN_START, SPAN_END, SPAN_RULE, SPAN_ENCODING, SPAN_TOKEN] = [0, 1, 2, 3, 4];
/** Set if its secret goes on in a later span. */
export const SPAN_GOES_ON = 6;
const WIDTH = 7;

export class Spans {
  /** The first span's cells begin at `first`. */
  cells = new Float64Array(WIDTH);
  first = 0;
  private end = 0;
  private spare = new Float64Array(0);
  /** Where a span starts before the one ahead of it. Between these, they are in order already. */
  private breaks: number[] = [];

  /** `Infinity` if there is none. Call `sort` after adding. */
  get nextStart(): number {
    return this.first < this.end ? this.cells[this.first + SPAN_START]! : Infinity;
  }

  add(
    start: number,
    end: number,
    rule: number,
    encoding: number,
    tokenHigh: number,
    tokenLow: number,
    goesOn = false,
  ): void {
    const at = this.end;
    const cells = (this.cells = withRoom(this.cells, (this.end += WIDTH)));
    if (at > this.first && start < cells[at - WIDTH + SPAN_START]!) this.breaks.push(at);
    cells[at + SPAN_START] = start;
    cells[at + SPAN_END] = end;
    cells[at + SPAN_RULE] = rule;
    cells[at + SPAN_ENCODING] = encoding;
    cells[at + SPAN_TOKEN] = tokenHigh;
    cells[at + SPAN_TOKEN + 1] = tokenLow;
    cells[at + SPAN_GOES_ON] = Number(goesOn);
  }

  /** Returns where its cells are, which hold until the next `add` or `compact`. */
  shift(): number {
    return (this.first += WIDTH) - WIDTH;
  }

  /** Gives the room of the spans that were taken to those that will come. */
  compact(): void {
    this.cells.copyWithin(0, this.first, this.end);
    this.end -= this.first;
    this.first = 0;
  }

  /** Hits come rule by rule, so merging those few runs is much faster than sorting. It is stable. */
  sort(): void {
    let bounds = [this.first, ...this.breaks, this.end];
    this.breaks = [];
    while (bounds.length > 2) {
      const [source, target] = [this.cells, withRoom(this.spare, this.end)];
      for (let i = 0; i + 1 < bounds.length; i += 2)
        merge(source, target, bounds[i]!, bounds[i + 1]!, bounds[i + 2] ?? bounds[i + 1]!);
      bounds = bounds.filter((_, i, all) => i % 2 === 0 || i === all.length - 1);
      [this.cells, this.spare] = [target, source];
    }
  }
}

function withRoom(cells: Float64Array<ArrayBuffer>, length: number): Float64Array<ArrayBuffer> {
  if (length <= cells.length) return cells;
  const larger = new Float64Array(2 * length);
  larger.set(cells);
  return larger;
}

function merge(source: Float64Array, target: Float64Array, start: number, middle: number, end: number): void {
  for (let left = start, right = middle, to = start; to < end; to += WIDTH) {
    const isLeft = right === end || (left < middle && source[left + SPAN_START]! <= source[right + SPAN_START]!);
    const from = (isLeft ? (left += WIDTH) : (right += WIDTH)) - WIDTH;
    for (let cell = 0; cell < WIDTH; cell++) target[to + cell] = source[from + cell]!;
  }
}
