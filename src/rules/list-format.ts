/** Rule files with one rule a line. */
import { isUtf8 } from 'node:buffer';
import type { RuleError } from '../errors.js';
import type { MatchFlags, Rule } from './rule.js';

export const LIST_FORMATS = ['literals', 'regexes'] as const;
export type ListFormat = (typeof LIST_FORMATS)[number];

export interface RuleList {
  rules: Rule[];
  errors: RuleError[];
}

export function readRuleList(file: Uint8Array, format: ListFormat, flags: MatchFlags): RuleList {
  const list: RuleList = { rules: [], errors: [] };
  const { text, isDamaged } = decodeFile(Buffer.from(file.buffer, file.byteOffset, file.length));
  const seen = new Set<string>();
  text.split(/\r\n?|\n/).forEach((line, index) => {
    if (line.trim() === '' || line.startsWith('#') || seen.has(line)) return;
    seen.add(line);
    const ruleId = `line-${index + 1}`;
    // Such a rule would be accepted and then never match. NULs are what UTF-16 without its mark looks like.
    const fault = isDamaged && line.includes('\ufffd') ? line.indexOf('\ufffd') : line.indexOf('\0');
    if (fault >= 0) {
      const message = 'the line is not UTF-8 text: save the file as UTF-8, or as UTF-16 with a byte order mark';
      list.errors.push({ ruleId, offset: Buffer.byteLength(line.slice(0, fault)), message });
    } else {
      list.rules.push(
        format === 'literals' ? { id: line, literal: line, ...flags } : { id: ruleId, regex: line, ...flags },
      );
    }
  });
  return list;
}

function decodeFile(file: Buffer): { text: string; isDamaged: boolean } {
  const mark = file.toString('hex', 0, 2);
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  // The decoder drops a byte order mark.
  const text = new TextDecoder(encoding).decode(file);
  return { text, isDamaged: encoding !== 'utf-8' || !isUtf8(file) };
}
