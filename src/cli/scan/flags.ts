/** The parsed flags of `hitstream scan`. */
import type { Limits } from '../../base/limits.js';
import type { BackendChoice } from '../../dispatch/backend-choice.js';
import type { Skip } from '../../protocol/skip.js';
import type { ScanOptions } from '../../scan/options.js';
import type { RuleFileFlags } from '../rule-flags.js';

export const REPORT_FORMATS = ['text', 'json', 'ndjson', 'sarif'] as const;

export type ReportFormat = (typeof REPORT_FORMATS)[number];

export interface ScanFlags extends ScanOptions, RuleFileFlags, Limits {
  staged?: boolean;
  git?: string;
  not?: string[];
  /** In milliseconds since 1970. */
  since?: number;
  exclude?: string[];
  name?: string;
  ruleset?: string;
  rules?: string;
  skipInvalid?: boolean;
  baseline?: string;
  updateBaseline?: boolean;
  untrusted?: boolean;
  format?: ReportFormat;
  groupBy?: 'secret';
  output?: string;
  allowSkip?: Skip['code'][];
  server?: string;
  dataset?: string;
  inputName?: string;
  inputPrefix?: string;
  addedSince?: string;
  addedBefore?: string;
  backend: BackendChoice;
  workers?: number;
  fingerprintKey?: string;
  spoolDir: string;
  cacheDir?: string;
  cache: boolean;
}

export const readsGit = ({ staged, git }: ScanFlags): boolean => staged === true || git !== undefined;
