/** Rule files with one rule a line. */
import { readFeed } from './feeds/read.js';
import type { LIST_FORMATS } from './formats.js';
import { decodeRuleText, foldedKey, NOT_TEXT, trimUnseen, type RuleFile } from './rule-text.js';
import type { MatchFlags, Rule } from './rule.js';

/** `indicator-lines` is how a stored set is read if it was sent before `indicators` took whole feeds. */
export type ListFormat = (typeof LIST_FORMATS)[number] | 'indicator-lines';

const MAX_WARNINGS = 20;
/** Such a character may be meant, but more often it came with a paste, and keeps the rule from matching. */
const UNSEEN_EDGE = /^[\s\p{Cf}]|[\s\p{Cf}]$/u;

export function readRuleList(file: Uint8Array, format: ListFormat, flags: MatchFlags): RuleFile {
  if (format === 'indicators') return readFeed(file, flags);
  const list: RuleFile = { definition: { rules: [] }, errors: [], warnings: [] };
  const { lines, faultIn } = decodeRuleText(file);
  const isIndicators = format === 'indicator-lines';
  const seen = new Set<string>();
  let doubtCount = 0;
  lines.forEach((written, index) => {
    const line = isIndicators ? trimUnseen(written).replaceAll('[.]', '.') : written;
    const key = isIndicators ? foldedKey(line, flags) : line;
    if (line.trim() === '' || line.startsWith('#') || seen.has(key)) return;
    seen.add(key);
    // Such a rule would be accepted and then never match.
    const fault = faultIn(line);
    if (fault >= 0) {
      const offset = Buffer.byteLength(line.slice(0, fault));
      list.errors.push({ ruleId: `line-${index + 1}`, offset, message: `the line ${NOT_TEXT}` });
      return;
    }
    const rule = ruleOf(line, index, format, flags);
    list.definition.rules.push(rule);
    const doubt = isIndicators ? doubtIndicator(line) : doubtPattern(line);
    if (doubt && ++doubtCount <= MAX_WARNINGS) {
      list.warnings.push({ ruleId: rule.id, message: `line ${index + 1} ${doubt}` });
    }
  });
  if (doubtCount > MAX_WARNINGS)
    list.warnings.at(-1)!.message += `; ${doubtCount - MAX_WARNINGS} later lines are alike`;
  return list;
}

function ruleOf(line: string, index: number, format: ListFormat, flags: MatchFlags): Rule {
  const { caseInsensitive = false, bytes = false, wholeWord = false } = flags;
  if (format === 'regexes') return { id: `line-${index + 1}`, regex: line, caseInsensitive, bytes, wholeWord };
  const indicator = format === 'indicator-lines';
  return { id: line, literal: line, caseInsensitive: caseInsensitive || indicator, bytes, wholeWord, indicator };
}

function doubtPattern(line: string): string | undefined {
  const unseen = UNSEEN_EDGE.exec(line);
  if (!unseen) return undefined;
  const code = unseen[0].codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
  return `${unseen.index === 0 ? 'starts' : 'ends'} with U+${code}, which does not show but is part of the pattern`;
}

/** A hosts file, a table or another way of defanging would load, and then find nothing. */
function doubtIndicator(line: string): string | undefined {
  const odd = /[\s,;"*]|\(\.\)|\[(?:dot|at|@|:|:\/\/)\]|^hxxp/i.exec(line);
  return odd
    ? `has ${JSON.stringify(odd[0])}, which is searched for as it stands: give one indicator a line`
    : undefined;
}
