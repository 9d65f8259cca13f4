/**
 * Joins the pieces of one input, in order. A rule's provisional hits are right from any cursor that is not inside one
 * of them. Where it is inside one, or the piece left the rule open, the rule is followed in sequence until they agree.
 */
import { firstWhere } from '../base/search.js';
import { cellOf, END, KEY, rowCountOf, START, type HitTable, type RowRange } from '../protocol/hit-table.js';
import type { Rows } from '../protocol/piece.js';
import type { FollowRequest, FollowResult } from '../protocol/worker.js';
import type { DeadEnd } from '../regex/dead-ends.js';

export interface ResolvedPiece extends Rows {
  readonly start: number;
  readonly end: number;
  readonly table: HitTable;
}

export interface Joined {
  readonly settled: readonly RowRange[];
  /** The next step needs a worker, and perhaps bytes that are still to come. */
  readonly mayWait: boolean;
  /** What a redaction replaces of the piece's hits that are still to come starts here or later. */
  readonly openFrom: number;
}

export interface Follower {
  follow(request: FollowRequest): Promise<FollowResult>;
  /** Waits for more bytes than the last `follow` had, for a match that is open from `start` to `end`. */
  waitForBytes(start: number, end: number): Promise<void>;
}

/** One rule within one piece. In this module, a rule is a key as in a hit table. */
interface Chain {
  readonly rule: number;
  /** Its provisional hits that are not yet settled or dropped. */
  row: number;
  readonly endRow: number;
  openFrom: number;
  /** As in `OpenRule`. */
  spansFrom: number;
  cursor: number;
}

/** How far past a disagreement a rule is followed at first. It grows, as `aa` over a run of `a` never agrees. */
const FIRST_STRIDE = 256;
const STRIDE_GROWTH = 8;

export class Joiner {
  /** Per rule, how far following it has read. */
  private readonly reaches = new Map<number, number>();
  private readonly deadEnds = new Map<number, DeadEnd | undefined>();

  /** `cursors` has, for each rule that is ahead of the next piece's start, the offset before which it has no more hits. */
  constructor(readonly cursors = new Map<number, number>()) {}

  /** Yields the piece's settled hits: first those that need no waiting, then the others. */
  async *join(piece: ResolvedPiece, follower: Follower): AsyncGenerator<Joined> {
    const ranges = [{ table: piece.table, firstRow: piece.endRow, endRow: piece.looseEndRow }];
    const chains = this.chainsOf(piece, ranges);
    const unsettled = chains.filter((chain) => !settle(chain, piece, ranges));
    const openFrom = (): number => unsettled.reduce((first, chain) => Math.min(first, firstUnknown(chain)), piece.end);
    yield { settled: ranges, mayWait: unsettled.length > 0, openFrom: openFrom() };
    for (const chain of unsettled) {
      for await (const settled of this.followUntilSettled(chain, piece, follower))
        yield { settled, mayWait: true, openFrom: openFrom() };
    }
    this.movePast(piece, chains);
  }

  /** Moves on as `join` would, if that needs no follower, and so none of the piece's bytes. */
  passes(piece: ResolvedPiece): boolean {
    const chains = this.chainsOf(piece, []);
    const isSettled = chains.every((chain) => settle(chain, piece, []));
    if (isSettled) this.movePast(piece, chains);
    return isSettled;
  }

  private movePast({ end }: ResolvedPiece, chains: readonly Chain[]): void {
    for (const { rule, cursor } of chains) if (cursor > end) this.cursors.set(rule, cursor);
    for (const [rule, cursor] of this.cursors) if (cursor <= end) this.cursors.delete(rule);
  }

  /** The rows of rules that touch neither edge of the piece need no chain, and go to `ranges`. */
  private chainsOf({ start, end, table, firstRow, endRow, open }: ResolvedPiece, ranges: RowRange[]): Chain[] {
    const chains = new Map<number, Chain>();
    const add = (rule: number, row: number, last: number): void => {
      chains.set(rule, {
        rule,
        row,
        endRow: last,
        openFrom: end,
        spansFrom: end,
        cursor: this.cursors.get(rule) ?? start,
      });
    };
    const atStartOrOpen = new Set([...this.cursors.keys(), ...open.map(([rule]) => rule)]);
    let plainFrom = firstRow;
    for (let row = firstRow, next = row; row < endRow; row = next) {
      const rule = cellOf(table, row, KEY);
      while (next < endRow && cellOf(table, next, KEY) === rule) next++;
      if (!atStartOrOpen.has(rule) && cellOf(table, next - 1, END) <= end) continue;
      ranges.push({ table, firstRow: plainFrom, endRow: row });
      add(rule, row, (plainFrom = next));
    }
    ranges.push({ table, firstRow: plainFrom, endRow });
    for (const [rule, from, spansFrom = from] of open) {
      if (!chains.has(rule)) add(rule, 0, 0);
      Object.assign(chains.get(rule)!, { openFrom: from, spansFrom });
    }
    return [...chains.values()];
  }

  private async *followUntilSettled(
    chain: Chain,
    piece: ResolvedPiece,
    follower: Follower,
  ): AsyncGenerator<RowRange[]> {
    const { rule } = chain;
    for (let stride = FIRST_STRIDE, isSettled = false; !isSettled; stride *= STRIDE_GROWTH) {
      // An open rule takes in all the starts that it has read past, or each piece would read that far again.
      const until =
        chain.row < chain.endRow
          ? Math.min(piece.end, lastEndWithin(stride, chain, piece.table))
          : Math.max(piece.end, this.reaches.get(rule) ?? 0);
      let result: FollowResult | undefined;
      do {
        if (result) await follower.waitForBytes(result.cursor, result.reach);
        const known = this.deadEnds.get(rule);
        const deadEnd = known && known.position >= piece.start ? known : undefined;
        result = await follower.follow({ rule, cursor: chain.cursor, until, paused: result?.paused, deadEnd });
        this.deadEnds.set(rule, result.deadEnd);
        chain.cursor = result.cursor;
        yield [{ table: result.hits, firstRow: 0, endRow: rowCountOf(result.hits) }];
      } while (result.paused);
      this.reaches.set(rule, result.reach);
      const ranges: RowRange[] = [];
      isSettled = settle(chain, piece, ranges);
      yield ranges;
    }
  }
}

const firstUnknown = ({ cursor, openFrom, spansFrom }: Chain): number => (cursor === openFrom ? spansFrom : cursor);

/** Accepts the provisional hits if the cursor agrees with them. Returns whether the rule is done with the piece. */
function settle(chain: Chain, { table, end }: ResolvedPiece, ranges: RowRange[]): boolean {
  const { endRow } = chain;
  while (chain.row < endRow && cellOf(table, chain.row, END) <= chain.cursor) chain.row++;
  if (chain.cursor >= end) return true;
  if (chain.row < endRow) {
    if (cellOf(table, chain.row, START) < chain.cursor) return false;
    ranges.push({ table, firstRow: chain.row, endRow });
    chain.row = endRow;
    chain.cursor = cellOf(table, endRow - 1, END);
  }
  chain.cursor = Math.max(chain.cursor, chain.openFrom);
  return chain.cursor >= end;
}

/** A row can stand for many matches, so only at the end of one can the cursor be known to agree. */
function lastEndWithin(stride: number, { row, endRow }: Chain, table: HitTable): number {
  const endOf = (later: number): number => cellOf(table, row + later, END);
  return endOf(firstWhere({ length: endRow - row }, (_, later) => endOf(later) > endOf(0) + stride) - 1);
}
