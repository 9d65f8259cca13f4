/** The text of a rule file, however it was saved, and what reading one gives. */
import { isUtf8 } from 'node:buffer';
import type { RuleError } from '../base/errors.js';
import type { MatchFlags, RuleSetDefinition, RuleWarning } from './rule.js';

/** The `ruleId` of a fault in the file as a whole. */
export const WHOLE_FILE = '(file)';
export const NOT_TEXT = 'is not UTF-8 text: save the file as UTF-8, or as UTF-16 with a byte order mark';

export interface Remarks {
  errors: RuleError[];
  warnings: RuleWarning[];
}

/** Rules with `errors` are left out. After a fault that is not one rule's there are none, so that it cannot be skipped. */
export interface RuleFile extends Remarks {
  definition: RuleSetDefinition;
}

export interface RuleText {
  readonly lines: string[];
  /** Where a line stops being text, or -1. */
  readonly faultIn: (line: string) => number;
}

export function decodeRuleText(file: Uint8Array): RuleText {
  const mark = Buffer.from(file.subarray(0, 2)).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  // The decoder drops a byte order mark.
  const text = new TextDecoder(encoding).decode(file);
  const mayBeDamaged = encoding !== 'utf-8' || !isUtf8(file);
  return {
    // Joining files leaves their byte order marks at the starts of lines and, on Windows, a Ctrl-Z at the end.
    lines: (text.endsWith('\x1a') ? text.slice(0, -1) : text).split(/(?:\r\n?|\n)\ufeff?/),
    // NULs are what UTF-16 without its mark looks like.
    faultIn: (line) => (mayBeDamaged && line.includes('\ufffd') ? line.indexOf('\ufffd') : line.indexOf('\0')),
  };
}

/** With LF line ends. Throws a `SyntaxError` if it is not text. */
export function decodeDocument(file: Uint8Array): string {
  const { lines, faultIn } = decodeRuleText(file);
  const damaged = lines.findIndex((line) => faultIn(line) >= 0);
  if (damaged >= 0) throw new SyntaxError(`line ${damaged + 1} ${NOT_TEXT}`);
  return lines.join('\n');
}

export function refusedFile(message: string): RuleFile {
  return { definition: { rules: [] }, errors: [{ ruleId: WHOLE_FILE, offset: 0, message }], warnings: [] };
}

/** For files whose own tools let ids repeat. No rule is lost: the later ones get a number. */
export function withUniqueIds({ definition, errors, warnings }: RuleFile): RuleFile {
  const counts = new Map<string, number>();
  const rules = definition.rules.map((rule) => {
    const count = (counts.get(rule.id) ?? 0) + 1;
    counts.set(rule.id, count);
    if (count === 1) return rule;
    const id = `${rule.id}~${count}`;
    warnings.push({
      ruleId: rule.id,
      message: `an earlier rule has the same id, so this one is ${JSON.stringify(id)}`,
    });
    return { ...rule, id };
  });
  return { definition: { ...definition, rules }, errors, warnings };
}

const UNSEEN = /[\s\p{Cf}]/u;

export function trimUnseen(line: string): string {
  let [start, end] = [0, line.length];
  while (start < end && UNSEEN.test(line[start]!)) start++;
  while (start < end && UNSEEN.test(line[end - 1]!)) end--;
  return line.slice(start, end);
}

/** Equal only for lines that match the same text. `İ` is the one letter whose lower case it does not match. */
export function foldedKey(line: string, { bytes }: MatchFlags): string {
  return line.replace(bytes ? /[A-Z]+/g : /[^İ]+/g, (letters) => letters.toLowerCase());
}
