/** The rule sets that every server has, and that cannot be changed. */
import type { RuleSetDefinition } from '../rule.js';
import { CLOUD_RULES } from './cloud.js';
import { CREDENTIAL_RULES } from './credentials.js';
import { DEVELOPMENT_RULES } from './development.js';
import { KEY_RULES } from './keys.js';
import { PII_RULES } from './pii.js';
import { SERVICE_RULES } from './services.js';

export const BUILT_IN_SETS: Record<string, RuleSetDefinition> = {
  secrets: {
    // In this dialect a pattern's first non-empty group is its secret, and `generic` rules yield to the others.
    dialect: 'gitleaks',
    allow: [{ description: 'Blanked out, or from a manual', regexes: ['EXAMPLE|x{8}|X{8}|0{20}'] }],
    rules: [...CLOUD_RULES, ...DEVELOPMENT_RULES, ...SERVICE_RULES, ...KEY_RULES, ...CREDENTIAL_RULES],
  },
  // The tag keeps `inlineAllowSecrets` away from them.
  pii: { decodesLayers: true, rules: PII_RULES.map((rule) => ({ ...rule, tags: [...rule.tags!, 'pii'] })) },
};
