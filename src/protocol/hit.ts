/** A hit as callers see it. */
import type { Severity } from '../rules/rule.js';
import type { Container, Layer } from './decodings.js';

export interface Hit {
  ruleId: string;
  input: string;
  inputIndex: number;
  start: number;
  end: number;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  fingerprint: string;
  replaces?: string[];
  secretId?: string;
  preview: string;
  ruleset?: string;
  secret?: Span;
  decoded?: Span & { layers: (Layer | Container)[] };
  field?: string;
  severity?: Severity;
  metadata?: Record<string, string>;
  commit?: string;
  /** These three come from `hitstream scan --git`. */
  author?: string;
  date?: string;
  inHead?: boolean;
  text?: string;
  textTruncated?: boolean;
  lineText?: string;
  before?: string[];
  after?: string[];
  secretText?: string;
  hiddenHashes?: string[];
}

export interface Span {
  start: number;
  end: number;
}
