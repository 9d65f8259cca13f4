/**
 * Turns one answer's joined rows into bytes: it filters, orders, suppresses, counts, caps and writes them. It works a
 * chunk at a time, so that memory stays flat and other scans get their turn.
 */
import { nameAt, type FileList } from '../protocol/file-list.js';
import {
  cellOf,
  COUNT,
  COUNTED_WIDTH,
  DROPPED,
  END,
  FLAGS,
  IN_LAYER,
  KEY,
  reportedRule,
  START,
  SUPPRESSED,
  type HitTable,
  type RowRange,
} from '../protocol/hit-table.js';
import type { Hit } from '../protocol/hit.js';
import { NO_DISTANCE, type Distance } from '../protocol/piece.js';
import {
  CHUNK_BYTES,
  comparesHits,
  END_OF_INPUT,
  isDocument,
  type Chunk,
  type InputItem,
  type RenderItem,
  type RenderPlan,
  type RenderStatus,
  type RowsItem,
} from '../protocol/render.js';
import { isUtf16 } from '../protocol/signatures.js';
import type { Skip } from '../protocol/skip.js';
import type { Counts } from '../protocol/summary.js';
import { LINE_FEED } from '../regex/haystack.js';
import { findNotes, takesBytes, TRAITS } from '../rules/rule-set.js';
import { comparedHitAt, type ComparedHit } from './compared-hit.js';
import { Comparisons } from './comparing.js';
import { fingerprintOf, hiddenHashOf, Ignored } from './fingerprints.js';
import { HitJson, offsetInArchive, type OtherFingerprints } from './hit-json.js';
import { noHitsKept } from './most-severe.js';
import { Output } from './output.js';
import { RuleCounts } from './rule-counts.js';
import { ruleInfoOf, type RuleInfo } from './rules.js';
import { Tally, type RuleTally } from './tally.js';

/** The most rows that are written in one call. */
const MAX_ALIKE = 128;
const COMMA = 0x2c;
/** What follows the `seq` of a stored hit. A skip's has one letter more. */
const HIT_TYPE = ',"type":"hit",';
const HIT_INITIAL = 'h'.charCodeAt(0);

/** Each yield is the end of a chunk. */
type Steps = Generator<undefined, void>;

/** Consecutive rows of one rule. */
interface RuleRows extends RowRange {
  readonly rule: number;
  /** Each such row is a group of its own. */
  readonly isInLayer: number;
}

interface KnownRule {
  readonly rule: number;
  readonly info: RuleInfo;
  readonly tally: RuleTally;
}

export class Renderer {
  private readonly output: Output;
  private readonly tally: Tally;
  /** With `countOnly`, it counts in the tally's place. */
  private readonly ruleCounts: RuleCounts | undefined;
  /** Made for the first row, since a renderer on the HTTP thread may never get one. */
  private ignored: Ignored | undefined;
  private readonly rules = new Map<number, KnownRule>();
  private lastRule: KnownRule | undefined;
  private knownHits: number;
  private steps: Steps | undefined;
  /** What the steps that are left are expected to write. */
  private likelyBytes = 0;
  private input!: InputItem;
  private json: HitJson | undefined;
  private comparisons: Comparisons | undefined;

  constructor(private readonly plan: RenderPlan) {
    const { set, mediaType, seq = 0, knownHits = 0 } = plan;
    // SARIF caps its hits itself, by their severity.
    const sarif = mediaType === 'application/sarif+json' ? noHitsKept(plan.maxHits) : undefined;
    this.output = new Output(mediaType, { seq, sarif }, (id, ruleset) => set && findNotes(set, id, ruleset));
    this.tally = new Tally(sarif ? { ...plan, maxHits: undefined } : plan);
    this.ruleCounts = set && plan.countOnly ? new RuleCounts(set.ids) : undefined;
    this.knownHits = knownHits;
  }

  get counts(): Counts {
    return Object.assign(this.tally.counts, this.ruleCounts?.counts);
  }

  get status(): RenderStatus {
    const { counts } = this;
    const { capUsed } = this.tally;
    const rescan = this.comparisons ? this.comparisons.rescan : { from: Infinity, reportFrom: 0 };
    return { counts, capUsed, output: this.output.state, knownHits: this.knownHits, rescan };
  }

  /** Gives the first chunk of the items, whose events follow `seq`. */
  render(items: readonly RenderItem[], seq: number, likelyBytes = 0): Chunk {
    this.likelyBytes = likelyBytes;
    this.output.state.seq = seq;
    this.steps = this.stepsOf(items);
    return this.more();
  }

  /** For the few hits that cost less than a message to a thread. The caller ends the output. */
  renderAll(items: readonly RenderItem[]): Output {
    for (const steps = this.stepsOf(items); !steps.next().done;);
    return this.output;
  }

  more(): Chunk {
    const { output } = this;
    // With room to spare, since a buffer that grows is copied.
    if (this.likelyBytes > 0) output.likelyLength = Math.ceil(Math.min(1.5 * this.likelyBytes, 1.125 * CHUNK_BYTES));
    const hasMore = !this.steps!.next().done;
    this.likelyBytes -= output.length;
    return { bytes: output.take(), seq: output.state.seq, hasMore, isFull: this.tally.isFull };
  }

  private *stepsOf(items: readonly RenderItem[]): Steps {
    for (const item of items) {
      if (item.type === 'input') this.begin(item);
      else if (item.type === 'rows') yield* this.rows(item);
      else if (item.type === 'files') yield* this.files(item.list, item.table, item.rows);
      else if (item.type === 'events') yield* this.events(item.bytes, item.seq);
      else if (item.type === 'skip') this.output.skip(item.skip);
      else this.output.telemetry(item.batch);
    }
  }

  private begin(input: InputItem): void {
    const set = this.plan.set!;
    this.input = input;
    this.json = undefined;
    this.comparisons = comparesHits(set) || isUtf16(input) ? new Comparisons(set, isUtf16(input)) : undefined;
  }

  private *files(list: FileList, table: HitTable, rows: Uint32Array): Steps {
    for (let i = 0; i < rows.length; i += 3) {
      this.begin({ type: 'input', name: nameAt(list, rows[i]!), index: list.index, isNewlyNamed: true, reportFrom: 0 });
      const ranges = [{ table, firstRow: rows[i + 1]!, endRow: rows[i + 2]! }];
      yield* this.rows({ type: 'rows', ranges, pieceStart: 0, base: NO_DISTANCE, horizon: END_OF_INPUT });
    }
  }

  private *rows({ ranges, pieceStart, base, horizon }: RowsItem): Steps {
    const { output, comparisons, plan } = this;
    // Only a job that was stored when layers were compared here has hits to pass over without comparisons.
    if (!comparisons && this.input.reportFrom > pieceStart) ranges = rowsFrom(this.input.reportFrom, ranges);
    if (!comparisons && ranges[0]?.table.width === COUNTED_WIDTH) {
      for (const range of ranges) this.count(range);
      return;
    }
    const groups = this.byRule(ranges);
    if (comparisons) {
      const hits: ComparedHit[] = [];
      for (const { table, firstRow, endRow } of groups) {
        for (let row = firstRow; row < endRow; row++) {
          if (cellOf(table, row, FLAGS) !== DROPPED) hits.push(comparedHitAt(plan.set!, table, row, base));
        }
      }
      const passed = comparisons.pass(hits, horizon).filter(({ start }) => start >= this.input.reportFrom);
      if (this.nameComesFirst) passed.sort((a, b) => Number(a.end > 0) - Number(b.end > 0));
      for (const hit of passed) {
        this.report(hit.table, hit.row, hit.row + 1, hit.rule, hit.base, hit.replaced);
        if (output.length >= CHUNK_BYTES) yield;
      }
      return;
    }
    const isSorted = plan.isOrdered && !plan.countOnly && groups.length > 1;
    const sorted = isSorted ? rowsByStart(groups, pieceStart, this.nameComesFirst) : undefined;
    for (let group = 0; group < (sorted ? 1 : groups.length); group++) {
      const { firstRow, endRow } = sorted ?? groups[group]!;
      for (let next = firstRow; (next = this.reportSome(groups, group, sorted, next, endRow, base)) < endRow;) yield;
    }
  }

  /** For a table without descriptions. */
  private count({ table, firstRow, endRow }: RowRange): void {
    for (let row = firstRow; row < endRow; row++) {
      const rule = cellOf(table, row, KEY);
      const count = this.countsHere(rule, cellOf(table, row, END) === 0) ? cellOf(table, row, COUNT) : 0;
      if (cellOf(table, row, FLAGS) & SUPPRESSED) {
        this.tally.suppressed += count;
      } else {
        this.ruleCounts!.add(reportedRule(cellOf(table, row, FLAGS), rule), count);
        this.tally.byInput?.add(this.input.name, count);
      }
    }
  }

  /** Goes on until the chunk is full, and returns where it stopped. A generator's own loop would be slower. */
  private reportSome(
    groups: readonly RuleRows[],
    group: number,
    sorted: Sorted | undefined,
    from: number,
    to: number,
    base: Distance,
  ): number {
    let next = from;
    while (next < to && this.output.length < CHUNK_BYTES) {
      const place = sorted ? sorted.order[next]! | 0 : 0;
      const { table, rule, endRow } = groups[sorted ? sorted.groupOf[place]! : group]!;
      const row = sorted ? sorted.rowOf[place]! : next;
      const most = sorted ? rowsInTurn(sorted, next, Math.min(MAX_ALIKE, endRow - row)) : Math.min(MAX_ALIKE, to - row);
      next += cellOf(table, row, FLAGS) === DROPPED ? 1 : this.report(table, row, row + most, rule, base);
    }
    return next;
  }

  /** A hit of the name stays at 0, where the first bytes of an archive's shell may not. */
  private get nameComesFirst(): boolean {
    const { view } = this.input;
    return view?.kind === 'shell' && offsetInArchive(view.segments, 0) > 0;
  }

  /** Not every rule counts in a view of an archive. `isOfInput` is for a hit at 0..0. */
  private countsHere(rule: number, isOfInput: boolean): boolean {
    const set = this.plan.set!;
    const { view, isNewlyNamed } = this.input;
    if (isOfInput && set.traits[rule]! & TRAITS.digest) return view?.kind !== 'shell';
    return !view || (set.pathRules.includes(rule) ? isNewlyNamed : takesBytes(set, rule) === (view.kind === 'packed'));
  }

  /** Divides rows where their rule changes, and drops the rules that do not count. */
  private byRule(ranges: readonly RowRange[]): RuleRows[] {
    const set = this.plan.set!;
    const groups: RuleRows[] = [];
    for (const { table, firstRow, endRow } of ranges) {
      for (let row = firstRow, next = row; row < endRow; row = next) {
        const key = cellOf(table, row, KEY);
        const isInLayer = cellOf(table, row, FLAGS) & IN_LAYER;
        const isOfInput = cellOf(table, row, END) === 0;
        const goesOn = (): boolean =>
          cellOf(table, next, KEY) === key && cellOf(table, next, END) > 0 && !(cellOf(table, next, FLAGS) & IN_LAYER);
        for (next++; !isInLayer && !isOfInput && next < endRow && goesOn();) next++;
        const rule = key % set.traits.length;
        if (this.countsHere(rule, isOfInput)) groups.push({ rule, isInLayer, table, firstRow: row, endRow: next });
      }
    }
    return groups.sort((a, b) => a.rule - b.rule || a.isInLayer - b.isInLayer);
  }

  /** Takes the first row, and those after it that can be treated alike. Returns how many. */
  private report(
    table: HitTable,
    row: number,
    endRow: number,
    rowRule: number,
    base: Distance,
    replaced?: ComparedHit[],
  ): number {
    const { tally, plan } = this;
    const ignored = plan.ignore?.length ? (this.ignored ??= new Ignored(plan.ignore)) : undefined;
    const flags = cellOf(table, row, FLAGS);
    const rule = reportedRule(flags, rowRule);
    const isIgnored =
      ignored && (ignored.has(table, row, base) || replaced?.some((hit) => ignored.has(hit.table, hit.row, hit.base)));
    if (flags & SUPPRESSED || isIgnored) {
      tally.suppressed++;
      return 1;
    }
    if (this.ruleCounts) {
      tally.byInput?.add(this.input.name, 1);
      this.ruleCounts.add(rule, 1);
      return 1;
    }
    const known = this.knownRule(rule);
    const json = (this.json ??= new HitJson(this.output, this.input, plan.commit));
    const most = plan.revealSecret || this.knownHits > 0 ? 1 : json.stepOf(table, row, endRow - row, known.info);
    let count = 1;
    while (count < most && cellOf(table, row + count, FLAGS) === flags && !ignored?.has(table, row + count, base))
      count++;
    tally.byInput?.add(this.input.name, count);
    const admitted = tally.admit(known.tally, count);
    if (admitted === 0) return count;
    if (this.knownHits > 0) {
      this.knownHits--;
    } else {
      const hasOthers = replaced ?? plan.revealSecret;
      const others = hasOthers ? otherFingerprintsOf(table, row, replaced, plan.revealSecret) : undefined;
      json.write(table, row, admitted, known.info, base, others);
    }
    return count;
  }

  private knownRule(rule: number): KnownRule {
    let known = this.lastRule?.rule === rule ? this.lastRule : this.rules.get(rule);
    if (!known) {
      const info = ruleInfoOf(this.plan.set!, rule);
      this.rules.set(rule, (known = { rule, info, tally: this.tally.of(info.id, info.ruleset) }));
    }
    return (this.lastRule = known);
  }

  private *events(stored: Uint8Array, seq: number): Steps {
    const { output, tally, plan } = this;
    const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length);
    const fieldsOf = (start: number, end: number): unknown => JSON.parse(`{${bytes.toString('utf8', start, end)}`);
    const isCapped = !output.sarif && (plan.maxHits ?? plan.maxHitsPerRule) !== undefined;
    if (!isDocument(plan.mediaType)) output.state.seq = seq;
    for (let at = 0, end; at < bytes.length; at = end + 1) {
      end = bytes.indexOf(LINE_FEED, at);
      const typeAt = bytes.indexOf(COMMA, at);
      const start = typeAt + HIT_TYPE.length;
      if (bytes[typeAt + HIT_TYPE.indexOf('h')] !== HIT_INITIAL) {
        output.skip(fieldsOf(start + 1, end) as Skip);
        continue;
      }
      const hit = isCapped ? (fieldsOf(start, end) as Hit) : undefined;
      if (hit && tally.admit(tally.of(hit.ruleId, hit.ruleset)) === 0) continue;
      output.endHit(output.putBytes(output.beginHit(end - start), bytes, start, end));
      if (output.length >= CHUNK_BYTES) yield;
    }
  }
}

function rowsFrom(start: number, ranges: readonly RowRange[]): RowRange[] {
  return ranges.flatMap(({ table, firstRow, endRow }) =>
    Array.from({ length: endRow - firstRow }, (_, i) => ({
      table,
      firstRow: firstRow + i,
      endRow: firstRow + i + 1,
    })).filter((range) => cellOf(table, range.firstRow, START) >= start),
  );
}

function otherFingerprintsOf(
  table: HitTable,
  row: number,
  replaced: readonly ComparedHit[] = [],
  revealsHashes = false,
): OtherFingerprints | undefined {
  const replaces = replaced.map((hit) => fingerprintOf(hit.table, hit.row, hit.base));
  const rows = revealsHashes ? [{ table, row }, ...replaced] : [];
  const hiddenHashes = rows.flatMap((hit) => hiddenHashOf(hit.table, hit.row) ?? []);
  if (replaces.length + hiddenHashes.length === 0) return undefined;
  return { ...(replaces.length > 0 && { replaces }), ...(hiddenHashes.length > 0 && { hiddenHashes }) };
}

/** `order` has places in `groupOf` and `rowOf`, from `firstRow` to `endRow`. */
interface Sorted extends Omit<RowRange, 'table'> {
  readonly groupOf: Uint32Array;
  readonly rowOf: Uint32Array;
  readonly order: Float64Array;
}

/** How many rows of one group, up to `most`, follow each other in the order from `from` on. */
function rowsInTurn({ order }: Sorted, from: number, most: number): number {
  let count = 1;
  while (count < most && order[from + count] === order[from]! + count) count++;
  return count;
}

/** Rows with the same start keep the order of their groups. */
function rowsByStart(groups: readonly RuleRows[], pieceStart: number, nameComesFirst: boolean): Sorted {
  const count = groups.reduce((total, { firstRow, endRow }) => total + endRow - firstRow, 0);
  const [groupOf, rowOf, order] = [new Uint32Array(count), new Uint32Array(count), new Float64Array(count)];
  let place = 0;
  groups.forEach(({ table, firstRow, endRow }, group) => {
    for (let row = firstRow; row < endRow; row++) {
      const isFirst = nameComesFirst && cellOf(table, row, END) === 0;
      groupOf[place] = group;
      rowOf[place] = row;
      order[place] = (isFirst ? 0 : 1 + cellOf(table, row, START) - pieceStart) * count + place++;
    }
  });
  // Faster than `%`, which is not done inline for floats.
  order.sort().forEach((key, i) => (order[i] = key - Math.floor(key / count) * count));
  return { groupOf, rowOf, order, firstRow: 0, endRow: count };
}
