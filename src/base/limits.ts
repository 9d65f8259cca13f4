/** The service's limits. Each is a flag of `hitstream serve`, and the error for passing one names that flag. */
import { ServiceError, type ErrorCode } from './errors.js';

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;
export const DAY_MS = 86_400_000;

export interface LimitSpec {
  readonly flag: string;
  readonly unit: 'bytes' | 'count' | 'ms';
  readonly initial: number;
  readonly about: string;
}

export const LIMITS = {
  maxJsonBody: { flag: '--max-json-body', unit: 'bytes', initial: 64 * MiB, about: 'a JSON body' },
  maxRuleFile: { flag: '--max-rule-file', unit: 'bytes', initial: 64 * MiB, about: 'a rule file' },
  maxPattern: { flag: '--max-pattern', unit: 'bytes', initial: 64 * KiB, about: 'one pattern' },
  maxRegexes: { flag: '--max-regexes', unit: 'count', initial: 10_000, about: 'regex and hex rules in a set' },
  maxLiterals: { flag: '--max-literals', unit: 'count', initial: 1_000_000, about: 'literals in a set' },
  maxInput: { flag: '--max-input', unit: 'bytes', initial: 64 * GiB, about: 'one streamed input' },
  maxSpool: { flag: '--max-spool', unit: 'bytes', initial: 64 * GiB, about: 'open matches and unread hits on disk' },
  maxArchiveDepth: { flag: '--max-archive-depth', unit: 'count', initial: 8, about: 'archives within each other' },
  maxUnpacked: { flag: '--max-unpacked', unit: 'bytes', initial: GiB, about: 'what a small input unpacks to' },
  maxUnpackRatio: {
    flag: '--max-unpack-ratio',
    unit: 'count',
    initial: 200,
    about: 'how many times a large one grows',
  },
  maxMembers: { flag: '--max-members', unit: 'count', initial: 1_000_000, about: 'archive entries in one input' },
  maxDenseMembers: {
    flag: '--max-dense-members',
    unit: 'count',
    initial: 50_000,
    about: 'entries packed into under 8 bytes each',
  },
  maxJsonHits: { flag: '--max-json-hits', unit: 'count', initial: 1_000_000, about: 'hits in a JSON answer' },
  maxReveal: { flag: '--max-reveal', unit: 'bytes', initial: 16 * MiB, about: "one hit's revealed text" },
  scanTimeout: { flag: '--scan-timeout', unit: 'ms', initial: 3_600_000, about: 'a scan that sets no timeoutMs' },
  deviceMemoryBudget: {
    flag: '--device-memory-budget',
    unit: 'bytes',
    initial: 2 * GiB,
    about: 'the buffers on each GPU',
  },
  dispatchTimeout: { flag: '--dispatch-timeout', unit: 'ms', initial: 30_000, about: 'one batch on the device' },
  compileTimeout: { flag: '--compile-timeout', unit: 'ms', initial: 120_000, about: 'compiling one rule set' },
  maxQueued: { flag: '--max-queued', unit: 'count', initial: 1024, about: 'unfinished scans and jobs' },
  maxRunningJobs: { flag: '--max-running-jobs', unit: 'count', initial: 4, about: 'jobs that run at once' },
  jobTtl: { flag: '--job-ttl', unit: 'ms', initial: 7 * DAY_MS, about: 'keeping a finished job' },
  drainTimeout: { flag: '--drain-timeout', unit: 'ms', initial: 30_000, about: 'finishing scans after a signal' },
  headersTimeout: { flag: '--headers-timeout', unit: 'ms', initial: 30_000, about: "sending a request's headers" },
  bodyTimeout: { flag: '--body-timeout', unit: 'ms', initial: 60_000, about: 'waiting for more of a body' },
  minBodyRate: {
    flag: '--min-body-rate',
    unit: 'bytes',
    initial: 256,
    about: 'how little of a body may come each second',
  },
  sendTimeout: { flag: '--send-timeout', unit: 'ms', initial: 60_000, about: 'waiting for a client to read on' },
  keepAliveTimeout: { flag: '--keep-alive-timeout', unit: 'ms', initial: 72_000, about: 'an idle connection' },
  maxConnections: { flag: '--max-connections', unit: 'count', initial: 10_000, about: 'open connections' },
  maxBodyMemory: {
    flag: '--max-body-memory',
    unit: 'bytes',
    initial: GiB,
    about: 'JSON bodies and rule files held at once',
  },
} as const satisfies Record<string, LimitSpec>;

export type Limits = Readonly<Record<keyof typeof LIMITS, number>>;

export const DEFAULT_LIMITS = Object.fromEntries(
  Object.entries(LIMITS).map(([name, { initial }]) => [name, initial]),
) as Limits;

/** Such as "the limit of 64 MiB for a JSON body (--max-json-body)". */
export function describeLimit(limits: Limits, name: keyof Limits): string {
  const { flag, unit, about } = LIMITS[name];
  return `the limit of ${formatAmount(limits[name], unit)} for ${about} (${flag})`;
}

export function limitError(limits: Limits, name: keyof Limits, code: ErrorCode = 'limit_exceeded'): ServiceError {
  return new ServiceError(code, `The request passed ${describeLimit(limits, name)}.`);
}

export function formatAmount(amount: number, unit: LimitSpec['unit']): string {
  if (unit === 'count') return String(amount);
  const units = unit === 'ms' ? { d: DAY_MS, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } : { GiB, MiB, KiB, bytes: 1 };
  const [name, size] = Object.entries(units).find(([, each]) => amount % each === 0) ?? [unit, 1];
  return `${amount / size} ${name}`;
}
