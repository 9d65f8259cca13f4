/** The rule sets that every server has, and that cannot be changed. */
import type { RuleSetDefinition } from '../rule.js';
import { PII_RULES } from './pii.js';
import { SECRETS } from './secrets/index.js';

export const BUILT_IN_SETS: Record<string, RuleSetDefinition> = {
  secrets: SECRETS,
  // The tag keeps `inlineAllowSecrets` away from them.
  pii: { decodesLayers: true, rules: PII_RULES.map((rule) => ({ ...rule, tags: [...rule.tags!, 'pii'] })) },
};
