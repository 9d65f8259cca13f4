/** Collects the rules of a feed, each once, and says what it could not use. */
import { foldedKey, trimUnseen, WHOLE_FILE, type RuleFile } from '../rule-text.js';
import type { MatchFlags, Rule } from '../rule.js';
import { entryOf } from './blocklist.js';
import { indicatorOf, isAnyDigest, isKnown, refang, rulesFor } from './indicator.js';

const MAX_WARNINGS = 20;
/** Shorter text of no known shape would hit everywhere. */
const MIN_TEXT_LENGTH = 4;
const AS_IT_STANDS = 'it looks like a pattern, but is searched for as it stands';

/** The indicators in a refanged value that may have parts, such as `name|md5`. */
export function indicatorsIn(text: string): readonly string[] {
  // A file's name looks like a domain.
  const [, digest] = /^[^|]*\.[^|]*\|(\w+)$/.exec(text) ?? [];
  if (digest && isAnyDigest(digest)) return [digest];
  return entryOf(text)?.values ?? (isKnown(text) ? [text] : text.split(/[|,;\s]+/).filter(isKnown));
}

export class Feed {
  private readonly file: RuleFile = { definition: { rules: [], decodesLayers: 'percent' }, errors: [], warnings: [] };
  private readonly seen = new Map<string, Rule>();
  private warningCount = 0;

  constructor(private readonly flags: MatchFlags) {}

  /** For text that is meant as one indicator. Repeats are merged, and of two values for a field the first stays. */
  add(text: string, metadata?: Record<string, string>): void {
    const indicator = indicatorOf(text);
    if (indicator.kind === 'url' && /[*^]/.test(indicator.value)) this.warn(text, AS_IT_STANDS);
    for (const rule of rulesFor(indicator, this.flags)) {
      const key = foldedKey(rule.id, this.flags);
      const first = this.seen.get(key) ?? rule;
      if (first === rule) {
        this.seen.set(key, rule);
        this.file.definition.rules.push(rule);
      }
      for (const [name, value] of Object.entries(metadata ?? {})) {
        if (value !== '' && !Object.hasOwn((first.metadata ??= {}), name)) first.metadata[name] = value;
      }
    }
  }

  /** For a cell or a field. Says whether it gave a rule. */
  addValue(value: string, metadata: Record<string, string>, mayBeText: boolean): boolean {
    const text = refang(trimUnseen(value));
    const known = indicatorsIn(text);
    const isText = known.length === 0 && mayBeText && text.length >= MIN_TEXT_LENGTH && /\D/.test(text);
    if (isText && (/[*^]/.test(text) || entryOf(text))) this.warn(text, AS_IT_STANDS);
    for (const part of isText ? [text] : known) this.add(part, metadata);
    return isText || known.length > 0;
  }

  warn(ruleId: string, message: string): void {
    if (++this.warningCount <= MAX_WARNINGS) this.file.warnings.push({ ruleId, message });
  }

  refuse(ruleId: string, message: string, offset = 0): void {
    this.file.errors.push({ ruleId, offset, message });
  }

  finish(): RuleFile {
    const more = this.warningCount - MAX_WARNINGS;
    if (more > 0) this.file.warnings.at(-1)!.message += `; there are ${more} more warnings`;
    if (this.file.errors.some(({ ruleId }) => ruleId === WHOLE_FILE)) this.file.definition.rules = [];
    return this.file;
  }
}
