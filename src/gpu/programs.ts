/** Writes the WGSL for a launch: the shaders, and the constants that select a topology or fit them to a rule set. */
import { readPackageFile } from '../base/package-files.js';
import {
  LINE_SEGMENTS,
  SAMPLE_COUNT,
  SIGNS_PER_SEGMENT,
  USUAL_GROUP_SIZE,
  usesFrontier,
  type Launch,
  type WorkingTopology,
} from '../protocol/launch.js';
import type { KernelRun, SetShape } from '../protocol/owner.js';
import * as layout from '../rules/tables/layout.js';

/** The positions that a filter lane tests at a time: one bit of a word each. */
const FILTER_BYTES = 32;

/** What a lane runs windows over at a time: one cache line. */
const DENSE_BYTES = 128;

/** A larger gram table does not stay in the cache nearest to the lanes. */
const CACHED_GRAM_BITS = 16;

/** Each takes four positions, and two more look ahead. */
const FILTER_ROUNDS = FILTER_BYTES / 4 + 2;

/** In a row, each lane of a group takes its bytes once. The starts of so many rows are pooled. */
const TILE_ROWS = 4;
/** More would crowd the gram table out of the cache. */
const KEY_START_SLOTS = 1024;
/** The dense stage pools its starts in this share of workgroup memory, and keeps its masks in the rest. */
const WINDOW_START_SHARE = 1 / 3;

/** Wide groups share their tables and fill the device. A stage that verifies takes the policy's size instead. */
const scanSizeOf = ({ topology, workgroupSizeX }: Variant): number => (usesFrontier(topology) ? 256 : workgroupSizeX);

/** With so many copies of the masks, no two lanes that read together share a bank. Only so wide a group pays for them. */
const [MASK_COPIES, WIDEST_GROUP] = [8, 1024];
const MASKS_BYTES = 256 * 16;

export type GroupLimits = Pick<
  GPUSupportedLimits,
  'maxComputeWorkgroupStorageSize' | 'maxComputeInvocationsPerWorkgroup' | 'maxComputeWorkgroupSizeX'
>;

export type Stage = 'filter_keys' | 'dense' | 'fused' | 'verify' | 'screen' | 'locate';

export type ScanStage = 'filter_keys' | 'dense';

export interface Program {
  readonly id: string;
  readonly source: string;
  readonly stages: readonly Stage[];
  /** The lanes in a group of each scanning stage. */
  readonly lanes: Readonly<Record<ScanStage, number>>;
  readonly overrides?: Partial<Record<Stage, Record<string, number>>>;
}

/** What a stage does with a candidate. */
const ROUTES = { TO_FRONTIER: 0, CHECK_BUSY: 1, CHECK_ALL: 2, ONLY_NOTE: 3 };
type Route = keyof typeof ROUTES;

interface Routing {
  readonly testsGrams: boolean;
  readonly keys: Route;
  readonly windows: Route;
}

const TOPOLOGIES: Record<WorkingTopology, Routing & { stages: Stage[] }> = {
  sparse_frontier: {
    testsGrams: true,
    keys: 'TO_FRONTIER',
    windows: 'TO_FRONTIER',
    stages: ['filter_keys', 'dense', 'verify'],
  },
  hybrid_frontier: {
    testsGrams: true,
    keys: 'TO_FRONTIER',
    windows: 'CHECK_ALL',
    stages: ['filter_keys', 'dense', 'verify'],
  },
  dense_frontier: { testsGrams: false, keys: 'CHECK_ALL', windows: 'CHECK_ALL', stages: ['filter_keys', 'dense'] },
  fused_dense: { testsGrams: false, keys: 'CHECK_ALL', windows: 'CHECK_ALL', stages: ['fused'] },
  memory_constrained: { testsGrams: true, keys: 'CHECK_ALL', windows: 'CHECK_ALL', stages: ['filter_keys', 'dense'] },
};

const HEADER_FIELDS = {
  gram_bytes: layout.GRAM_BYTES,
  gram_shift: layout.GRAM_SHIFT,
  edge_shift: layout.EDGE_SHIFT,
  root_count: layout.ROOT_COUNT,
  window_group_count: layout.WINDOW_GROUP_COUNT,
};

const SHADERS = ['common', 'check', 'candidates', 'pool', 'filter', 'dense', 'fused', 'verify', 'locate']
  .map((name) => readPackageFile(`shaders/${name}.wgsl`))
  .concat(
    Object.entries({
      ...layout,
      ...ROUTES,
      FILTER_BYTES,
      LINE_SEGMENTS,
      SAMPLE_COUNT,
      SIGNS_PER_SEGMENT,
      DENSE_BYTES,
      TILE_ROWS,
    }).map(([name, value]) => `const ${name} = ${value}u;`),
  )
  .join('\n');

const BATCH_AS_TEXT = '@group(0) @binding(1) var<storage, read> text: array<vec4<u32>>;';
const SCREEN = ['escapes', 'screen'].map((name) => readPackageFile(`shaders/${name}.wgsl`)).join('\n');

export type Variant = Pick<Launch, 'topology' | 'workgroupSizeX' | 'busyRules'>;

export function variantName({ topology, workgroupSizeX, busyRules }: Variant): string {
  return `${topology}${busyRules.length > 0 ? '+busy' : ''}/${workgroupSizeX}`;
}

/** The interpreter, which reads everything about a rule set from its tables. */
export function genericProgram(
  variant: Variant,
  text = BATCH_AS_TEXT,
  routing: Routing = TOPOLOGIES[variant.topology],
): Program {
  const reads = Object.entries(HEADER_FIELDS).map(([name, word]) => `fn ${name}() -> u32 { return tables[${word}]; }`);
  const code = [text, ...reads, pairCode('many'), maskCode(4), roundsCode(false)];
  return assemble(`${variantName(variant)}/interpreter`, variant, routing, TOPOLOGIES[variant.topology].stages, code, {
    HAS_LITERALS: true,
    HAS_REGEXES: true,
    HAS_PAIRS: true,
    TESTS_ALPHABET: false,
    MASK_COPIES: 0,
    DENSE_SIZE: scanSizeOf(variant),
    POOLS_STARTS: false,
  });
}

/**
 * Has the rule set's hash sizes, loop counts and shortest keys as constants, uses workgroup memory, and leaves out what the
 * set has no use for. Offsets stay in the tables, so sets of the same shape get the same source and share one compile.
 */
export function specialProgram(variant: Variant, shape: SetShape, limits: GroupLimits): Program {
  const { header, pairs } = shape;
  const isWide = usesFrontier(variant.topology);
  const constants = Object.entries(HEADER_FIELDS).map(
    ([name, word]) => `fn ${name}() -> u32 { return ${header[word]!}u; }`,
  );
  const stages = TOPOLOGIES[variant.topology].stages.filter((stage) => isNeeded(stage, header));
  const poolBytes = Math.floor(WINDOW_START_SHARE * limits.maxComputeWorkgroupStorageSize);
  const room = (limits.maxComputeWorkgroupStorageSize - poolBytes) / MASKS_BYTES;
  const widest = Math.min(WIDEST_GROUP, limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  const code = [BATCH_AS_TEXT, ...constants, pairCode(pairs), maskCode(shape.windowWords), roundsCode(true)];
  const program = assemble(`${variantName(variant)}/jit`, variant, TOPOLOGIES[variant.topology], stages, code, {
    HAS_LITERALS: shape.hasLiterals,
    HAS_REGEXES: shape.hasRegexes,
    HAS_PAIRS: pairs.length > 0,
    TESTS_ALPHABET: isWide && 32 - header[layout.GRAM_SHIFT]! > CACHED_GRAM_BITS,
    MASK_COPIES: isWide ? Math.min(MASK_COPIES, 2 ** Math.floor(Math.log2(room))) : 0,
    DENSE_SIZE: isWide ? widest : scanSizeOf(variant),
    POOLS_STARTS: isWide,
  });
  // The pool's counter takes 16 bytes.
  const windowSlots = 4 * Math.floor(poolBytes / 16 - 1);
  const overrides = { filter_keys: { START_SLOTS: KEY_START_SLOTS }, dense: { START_SLOTS: windowSlots } };
  return isWide ? { ...program, overrides } : program;
}

function roundsCode(isUnrolled: boolean): string {
  const round = 'state = filter_round(state);';
  const rounds = isUnrolled ? round.repeat(FILTER_ROUNDS) : `for (var i = 0u; i < ${FILTER_ROUNDS}u; i++) { ${round} }`;
  return `fn filter_rounds(first: Pass) -> Pass { var state = first; ${rounds} return state; }`;
}

function pairCode(pairs: SetShape['pairs']): string {
  const tests = pairs === 'many' ? [] : pairs.map((pair) => `((four & vec4(0xffffu)) == vec4(${pair}u))`);
  const entries = tests.length > 0 ? `vec4<u32>(${tests.join(' | ')}) * GRAM_SHORT` : 'looked_up_pairs(four)';
  return `fn pair_entries(four: vec4<u32>) -> vec4<u32> { return ${entries}; }`;
}

/** Three words would be stored as four anyway. */
function maskCode(words: number): string {
  const [type, used, rest] =
    words === 1
      ? ['u32', 'x', ', vec3(0u)']
      : words === 2
        ? ['vec2<u32>', 'xy', ', vec2(0u)']
        : ['vec4<u32>', 'xyzw', ''];
  return `alias Masks = ${type};
fn used_words(row: vec4<u32>) -> Masks { return row.${used}; }
fn all_words(masks: Masks) -> vec4<u32> { return vec4(masks${rest}); }`;
}

/** How many lanes a scanning stage should get. */
export function lanesFor(stage: ScanStage, { anchorEnd, denseLanes }: KernelRun): number {
  return stage === 'dense' ? Math.min(anchorEnd / DENSE_BYTES, denseLanes) : anchorEnd / (FILTER_BYTES * TILE_ROWS);
}

export const LOCATE_GROUP_SIZE = 128;

export function locateProgram(): Program {
  const generic = genericProgram({ topology: 'sparse_frontier', workgroupSizeX: LOCATE_GROUP_SIZE, busyRules: [] });
  return { ...generic, id: 'locate', stages: ['locate'] };
}

export function screenProgram(): Program {
  const variant = { topology: 'sparse_frontier', workgroupSizeX: USUAL_GROUP_SIZE, busyRules: [] } as const;
  const generic = genericProgram(variant, SCREEN, { testsGrams: true, keys: 'ONLY_NOTE', windows: 'ONLY_NOTE' });
  return { ...generic, id: 'screen', stages: ['screen'] };
}

/** A set without any key or window, whose patterns cannot match, still runs the filter, which shows that the batch ran. */
export function isNeeded(stage: Stage, header: readonly number[]): boolean {
  const hasWindows = header[layout.WINDOW_GROUP_COUNT] !== 0;
  if (stage === 'filter_keys') return header[layout.ROOT_COUNT] !== 0 || !hasWindows;
  return stage !== 'dense' || hasWindows;
}

function assemble(
  id: string,
  variant: Variant,
  { testsGrams, keys, windows }: Routing,
  stages: Stage[],
  functions: string[],
  facts: Record<string, boolean | number> & { DENSE_SIZE: number },
): Program {
  const routeOf = (route: Route): Route =>
    route === 'TO_FRONTIER' && variant.busyRules.length > 0 ? 'CHECK_BUSY' : route;
  const constants = {
    ...facts,
    TESTS_GRAMS: testsGrams,
    KEY_ROUTE: routeOf(keys),
    WINDOW_ROUTE: routeOf(windows),
    SCAN_SIZE: scanSizeOf(variant),
    WORKGROUP_SIZE: variant.workgroupSizeX,
  };
  const declarations = Object.entries(constants).map(
    ([name, value]) => `const ${name} = ${String(value)}${typeof value === 'number' ? 'u' : ''};`,
  );
  const lanes = { filter_keys: constants.SCAN_SIZE, dense: facts.DENSE_SIZE };
  return { id, stages, lanes, source: [SHADERS, ...declarations, ...functions].join('\n') };
}
