/** The parsed flags of `hitstream redact`. */
import type { Replacement, TextFormat } from '../../protocol/redaction.js';
import type { ScanFlags } from '../scan/flags.js';

export interface RedactFlags extends Omit<ScanFlags, 'format'>, Replacement {
  format?: TextFormat;
  replaceByRule?: string[];
  redactKey?: string;
}
