/** Rule files with one rule a line. */
import { isUtf8 } from 'node:buffer';
import type { RuleError } from '../errors.js';
import type { MatchFlags, Rule, RuleWarning } from './rule.js';

export const LIST_FORMATS = ['literals', 'regexes'] as const;
export type ListFormat = (typeof LIST_FORMATS)[number];

export interface RuleList {
  rules: Rule[];
  errors: RuleError[];
  warnings: RuleWarning[];
}

const MAX_WARNINGS = 20;
/** Such a character may be meant, but more often it came with a paste, and keeps the rule from matching. */
const UNSEEN_EDGE = /^[\s\p{Cf}]|[\s\p{Cf}]$/u;

export function readRuleList(file: Uint8Array, format: ListFormat, flags: MatchFlags): RuleList {
  const list: RuleList = { rules: [], errors: [], warnings: [] };
  const { text, isDamaged } = decodeFile(Buffer.from(file.buffer, file.byteOffset, file.length));
  const seen = new Set<string>();
  let paddedCount = 0;
  linesOf(text).forEach((line, index) => {
    if (line.trim() === '' || line.startsWith('#') || seen.has(line)) return;
    seen.add(line);
    const ruleId = `line-${index + 1}`;
    // Such a rule would be accepted and then never match. NULs are what UTF-16 without its mark looks like.
    const fault = isDamaged && line.includes('\ufffd') ? line.indexOf('\ufffd') : line.indexOf('\0');
    if (fault >= 0) {
      const message = 'the line is not UTF-8 text: save the file as UTF-8, or as UTF-16 with a byte order mark';
      list.errors.push({ ruleId, offset: Buffer.byteLength(line.slice(0, fault)), message });
      return;
    }
    const rule = format === 'literals' ? { id: line, literal: line, ...flags } : { id: ruleId, regex: line, ...flags };
    list.rules.push(rule);
    const unseen = UNSEEN_EDGE.exec(line);
    if (unseen && ++paddedCount <= MAX_WARNINGS) {
      const code = unseen[0].codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
      const edge = unseen.index === 0 ? 'starts' : 'ends';
      const message = `line ${index + 1} ${edge} with U+${code}, which does not show but is part of the pattern`;
      list.warnings.push({ ruleId: rule.id, message });
    }
  });
  if (paddedCount > MAX_WARNINGS)
    list.warnings.at(-1)!.message += `; ${paddedCount - MAX_WARNINGS} later lines are alike`;
  return list;
}

/** Joining files leaves their byte order marks at the starts of lines and, on Windows, a Ctrl-Z at the end. */
function linesOf(text: string): string[] {
  return (text.endsWith('\x1a') ? text.slice(0, -1) : text).split(/(?:\r\n?|\n)\ufeff?/);
}

function decodeFile(file: Buffer): { text: string; isDamaged: boolean } {
  const mark = file.toString('hex', 0, 2);
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  // The decoder drops a byte order mark.
  const text = new TextDecoder(encoding).decode(file);
  return { text, isDamaged: encoding !== 'utf-8' || !isUtf8(file) };
}
