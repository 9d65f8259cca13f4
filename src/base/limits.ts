/** The service's limits. Each is a flag of `hitstream serve`, and the error for passing one names that flag. */
import { ServiceError, type ErrorCode } from './errors.js';

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** A timer that is set for longer fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: HOUR_MS, d: DAY_MS };

export interface LimitSpec {
  readonly unit: 'bytes' | 'count' | 'ms';
  readonly initial: number;
  readonly about: string;
}

export const LIMITS = {
  maxJsonBody: { unit: 'bytes', initial: 64 * MiB, about: 'a JSON body' },
  maxJsonValues: { unit: 'count', initial: 6_000_000, about: 'values in a JSON body' },
  maxInputs: { unit: 'count', initial: 100_000, about: 'inputs that one request lists or stores' },
  maxRuleFile: { unit: 'bytes', initial: 64 * MiB, about: 'a rule file' },
  maxPattern: { unit: 'bytes', initial: 64 * KiB, about: 'one pattern' },
  maxRegexes: { unit: 'count', initial: 10_000, about: 'regex and hex rules in a set' },
  maxLiterals: { unit: 'count', initial: 1_000_000, about: 'literals in a set' },
  maxInput: { unit: 'bytes', initial: 64 * GiB, about: 'one streamed input' },
  maxSpool: { unit: 'bytes', initial: 64 * GiB, about: 'open matches and unread hits on disk' },
  maxArchiveDepth: { unit: 'count', initial: 8, about: 'archives within each other' },
  maxUnpacked: { unit: 'bytes', initial: GiB, about: 'what a small input unpacks to' },
  maxUnpackRatio: { unit: 'count', initial: 200, about: 'how many times a large one grows' },
  maxMembers: { unit: 'count', initial: 1_000_000, about: 'archive entries in one input' },
  maxDenseMembers: { unit: 'count', initial: 50_000, about: 'entries packed into under 8 bytes each' },
  maxDocument: { unit: 'bytes', initial: 128 * MiB, about: 'a document that is read as text' },
  maxDocumentMemory: { unit: 'bytes', initial: 8 * GiB, about: 'all documents that are being read' },
  documentTimeout: { unit: 'ms', initial: 120_000, about: 'reading one document' },
  maxJsonHits: { unit: 'count', initial: 1_000_000, about: 'hits in a JSON answer' },
  maxReveal: { unit: 'bytes', initial: 16 * MiB, about: "one hit's revealed text" },
  scanTimeout: { unit: 'ms', initial: HOUR_MS, about: 'a scan that sets no timeoutMs' },
  // 0 follows the card.
  deviceMemoryBudget: { unit: 'bytes', initial: 0, about: 'the buffers on each GPU' },
  dispatchTimeout: { unit: 'ms', initial: 30_000, about: 'one batch on the device' },
  compileTimeout: { unit: 'ms', initial: 120_000, about: 'compiling one rule set, without its waits for a core' },
  maxQueued: { unit: 'count', initial: 1024, about: 'unfinished scans and jobs' },
  maxRunningJobs: { unit: 'count', initial: 4, about: 'jobs that run at once' },
  jobTtl: { unit: 'ms', initial: 7 * DAY_MS, about: 'keeping a finished job' },
  drainTimeout: { unit: 'ms', initial: 30_000, about: 'finishing scans after a signal' },
  headersTimeout: { unit: 'ms', initial: 30_000, about: "sending a request's headers" },
  bodyTimeout: { unit: 'ms', initial: 60_000, about: 'waiting for more of a body' },
  minBodyRate: { unit: 'bytes', initial: 256, about: 'how little of a body may come each second' },
  maxQuietStreams: { unit: 'count', initial: 256, about: 'live streams that outlast --body-timeout' },
  sendTimeout: { unit: 'ms', initial: 60_000, about: 'waiting for a client to read on' },
  keepAliveTimeout: { unit: 'ms', initial: 72_000, about: 'an idle connection' },
  heartbeatInterval: { unit: 'ms', initial: 15_000, about: 'silence in a job or telemetry stream' },
  maxConnections: { unit: 'count', initial: 10_000, about: 'open connections' },
  maxBodyMemory: { unit: 'bytes', initial: GiB, about: 'JSON bodies and rule files held at once, as parsed' },
} as const satisfies Record<string, LimitSpec>;

// These limits of a request have no flag.
export const MAX_JSON_DEPTH = 32;
/** An object of millions takes ten times as long to parse as a list. */
export const MAX_OBJECT_FIELDS = 10_000;
/** In characters, of an input, a dataset or a list of rule sets. */
export const MAX_NAME = 4096;
/** A rule from a list has its pattern for an id. */
export const MAX_RULE_ID = 64 * KiB;
export const MAX_RULE_BYTES = 4 * MiB;
export const MAX_DATASET_INPUTS = 1000;
/** Of all that is neither content nor a rule, and so is kept as objects on the HTTP thread. */
export const MAX_FIELD_TEXT = 10_000_000;
export const MAX_FIELD_VALUES = 200_000;

export type Limits = Readonly<Record<keyof typeof LIMITS, number>>;

export const DEFAULT_LIMITS = Object.fromEntries(
  Object.entries(LIMITS).map(([name, { initial }]) => [name, initial]),
) as Limits;

/** `maxJsonBody` is `--max-json-body`. */
export const flagOf = (name: keyof Limits): string => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

/** Such as "the limit of 64 MiB for a JSON body (--max-json-body)". */
export function describeLimit(limits: Limits, name: keyof Limits): string {
  const { unit, about } = LIMITS[name];
  return `the limit of ${formatAmount(limits[name], unit)} for ${about} (${flagOf(name)})`;
}

export function limitError(limits: Limits, name: keyof Limits, code: ErrorCode = 'limit_exceeded'): ServiceError {
  return new ServiceError(code, `The request passed ${describeLimit(limits, name)}.`);
}

export function formatAmount(amount: number, unit: LimitSpec['unit']): string {
  if (unit === 'count') return String(amount);
  const units = unit === 'ms' ? { d: DAY_MS, h: HOUR_MS, m: 60_000, s: 1000, ms: 1 } : { GiB, MiB, KiB, bytes: 1 };
  const [name, size] = Object.entries(units).find(([, each]) => amount % each === 0) ?? [unit, 1];
  return `${amount / size} ${name}`;
}
