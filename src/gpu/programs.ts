/** Writes the WGSL for a launch: the shaders, and the constants that select a topology or fit them to a rule set. */
import { readPackageFile } from '../base/package-files.js';
import { LINE_SEGMENTS, SAMPLE_COUNT, usesFrontier, type Launch, type WorkingTopology } from '../protocol/launch.js';
import type { SetShape } from '../protocol/owner.js';
import * as layout from '../rules/tables/layout.js';

/** The positions that a filter lane tests at a time: one bit of a word each. */
export const FILTER_BYTES = 32;

/** The rows of `FILTER_BYTES` a lane in a tile, whose starts are pooled, and the room for those. */
export const TILE_ROWS = 4;
const START_SLOTS = 2048;

/** Wide groups share their tables and fill the device. A stage that verifies takes the policy's size instead. */
export const scanSizeOf = ({ topology, workgroupSizeX }: Variant): number =>
  usesFrontier(topology) ? 256 : workgroupSizeX;

export type Stage = 'filter_keys' | 'dense' | 'fused' | 'verify' | 'locate';

export interface Program {
  readonly id: string;
  readonly source: string;
  readonly stages: readonly Stage[];
}

/** What a stage does with a candidate. */
const ROUTES = { TO_FRONTIER: 0, CHECK_BUSY: 1, CHECK_ALL: 2 };
type Route = keyof typeof ROUTES;

const TOPOLOGIES: Record<WorkingTopology, { testsGrams: boolean; keys: Route; windows: Route; stages: Stage[] }> = {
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

const SHADERS = ['common', 'check', 'candidates', 'filter', 'dense', 'fused', 'verify', 'locate']
  .map((name) => readPackageFile(`shaders/${name}.wgsl`))
  .concat(
    Object.entries({ ...layout, ...ROUTES, FILTER_BYTES, LINE_SEGMENTS, SAMPLE_COUNT, START_SLOTS, TILE_ROWS }).map(
      ([name, value]) => `const ${name} = ${value}u;`,
    ),
  )
  .join('\n');

export type Variant = Pick<Launch, 'topology' | 'workgroupSizeX' | 'busyRules'>;

export function variantName({ topology, workgroupSizeX, busyRules }: Variant): string {
  return `${topology}${busyRules.length > 0 ? '+busy' : ''}/${workgroupSizeX}`;
}

/** The interpreter, which reads everything about a rule set from its tables. */
export function genericProgram(variant: Variant): Program {
  const reads = Object.entries(HEADER_FIELDS).map(([name, word]) => `fn ${name}() -> u32 { return tables[${word}]; }`);
  return assemble(`${variantName(variant)}/interpreter`, variant, TOPOLOGIES[variant.topology].stages, reads, {
    HAS_LITERALS: true,
    HAS_REGEXES: true,
    HAS_PAIRS: true,
    KEPT_GRAM_WORDS: '0u',
    KEEPS_MASKS: false,
    POOLS_STARTS: false,
  });
}

/**
 * Has the rule set's hash sizes and loop counts as constants, and leaves out the lookups, checks and stages that it
 * has no use for. Offsets stay in the tables, so sets of the same shape get the same source and share one compile.
 */
export function specialProgram(
  variant: Variant,
  { header, hasLiterals, hasRegexes, hasPairs }: SetShape,
  workgroupBytes: number,
): Program {
  const isWide = usesFrontier(variant.topology);
  const gramBytes = 2 ** (32 - header[layout.GRAM_SHIFT]!);
  const constants = Object.entries(HEADER_FIELDS).map(
    ([name, word]) => `fn ${name}() -> u32 { return ${header[word]!}u; }`,
  );
  const stages = TOPOLOGIES[variant.topology].stages.filter((stage) => isNeeded(stage, header));
  return assemble(`${variantName(variant)}/jit`, variant, stages, constants, {
    HAS_LITERALS: hasLiterals,
    HAS_REGEXES: hasRegexes,
    HAS_PAIRS: hasPairs,
    KEPT_GRAM_WORDS: `${isWide && gramBytes + 4 * START_SLOTS < workgroupBytes ? gramBytes / 4 : 0}u`,
    KEEPS_MASKS: isWide,
    POOLS_STARTS: isWide,
  });
}

export const LOCATE_GROUP_SIZE = 64;

export function locateProgram(): Program {
  const generic = genericProgram({ topology: 'sparse_frontier', workgroupSizeX: LOCATE_GROUP_SIZE, busyRules: [] });
  return { ...generic, id: 'locate', stages: ['locate'] };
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
  stages: Stage[],
  functions: string[],
  facts: Record<string, boolean | string>,
): Program {
  const { testsGrams, keys, windows } = TOPOLOGIES[variant.topology];
  const routeOf = (route: Route): Route =>
    route === 'TO_FRONTIER' && variant.busyRules.length > 0 ? 'CHECK_BUSY' : route;
  const constants = {
    ...facts,
    TESTS_GRAMS: testsGrams,
    KEY_ROUTE: routeOf(keys),
    WINDOW_ROUTE: routeOf(windows),
    SCAN_SIZE: `${scanSizeOf(variant)}u`,
    WORKGROUP_SIZE: `${variant.workgroupSizeX}u`,
  };
  const declarations = Object.entries(constants).map(([name, value]) => `const ${name} = ${String(value)};`);
  return { id, stages, source: [SHADERS, ...declarations, ...functions].join('\n') };
}
