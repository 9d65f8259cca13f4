/** What each rule's spans are replaced with. */
import type { RedactPlan, Replacement } from '../../protocol/redaction.js';
import { ruleAt, type RuleSet } from '../../rules/rule-set.js';
import { ruleInfoOf } from '../rules.js';

export interface RuleReplacement {
  readonly replace: NonNullable<Replacement['replace']>;
  readonly keepLast: number;
  /** Without brackets. It has no character that any format would need escaped. */
  readonly name: string;
  /** With them, in UTF-8. */
  readonly label: Buffer;
  readonly isGeneric: boolean;
}

export const NO_NAME = 'redacted';
const MAX_NAME_LENGTH = 128;
const ADDRESSES = /^[\da-f]*[.:][\da-f:./ ~[\]-]+$/i;

/** By digest and rule, as reading a rule's notes costs more than a small request. */
const knownNames = new Map<string, string>();
const MAX_KNOWN_NAMES = 8192;

export class Replacements {
  private readonly known = new Map<number, RuleReplacement>();
  private lastRule = -1;
  private last: RuleReplacement | undefined;

  constructor(
    private readonly set: RuleSet,
    private readonly plan: RedactPlan,
  ) {}

  of(rule: number): RuleReplacement {
    if (rule !== this.lastRule) {
      this.lastRule = rule;
      this.last = this.known.get(rule) ?? this.known.set(rule, this.workOut(rule)).get(rule);
    }
    return this.last!;
  }

  private workOut(rule: number): RuleReplacement {
    const { set, plan } = this;
    const { id, isGeneric } = ruleInfoOf(set, rule);
    const own = plan.replaceByRule && Object.hasOwn(plan.replaceByRule, id) ? plan.replaceByRule[id] : undefined;
    const replace = own?.replace ?? plan.replace ?? 'label';
    const keepLast = replace === 'mask' ? (own?.keepLast ?? plan.keepLast ?? 0) : 0;
    const key = `${set.digest} ${rule}`;
    if (knownNames.size === MAX_KNOWN_NAMES) knownNames.clear();
    const name = knownNames.get(key) ?? knownNames.set(key, nameOf(set, rule)).get(key)!;
    return { replace, keepLast, name, label: Buffer.from(`[${name}]`), isGeneric };
  }
}

/** In a list, a rule's id is the very text that it finds, which a label must not give back. */
function nameOf(set: RuleSet, index: number): string {
  const { id, literal, indicator, address } = ruleAt(set, index);
  const holdsText = literal !== undefined && (indicator === true || id.toLowerCase().includes(literal.toLowerCase()));
  if (holdsText || (address !== undefined && ADDRESSES.test(id))) return NO_NAME;
  return id.slice(0, MAX_NAME_LENGTH).replace(/[^\p{L}\p{M}\p{N} _.:/-]|(?<=-)-/gu, '_');
}
