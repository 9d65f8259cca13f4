/** The `secrets` set. */
import type { RuleSetDefinition } from '../../rule.js';
import { anyOf } from '../parts.js';
import { AI_RULES } from './ai.js';
import { ARGUMENT_RULES } from './arguments.js';
import { CLOUD_RULES } from './cloud.js';
import { COLUMN_RULES } from './columns.js';
import { COMMERCE_RULES } from './commerce.js';
import { CREDENTIAL_RULES } from './credentials.js';
import { DATA_RULES } from './data.js';
import { DEVELOPMENT_RULES } from './development.js';
import { FILE_RULES } from './files.js';
import { IDENTITY_RULES } from './identity.js';
import { INLINE_RULES } from './inline.js';
import { KEY_RULES } from './keys.js';
import { KUBERNETES_RULES } from './kubernetes.js';
import { LOGIN_RULES } from './logins.js';
import { MESSAGING_RULES } from './messaging.js';
import { NEIGHBOUR_RULES } from './neighbours.js';
import { NESTED_RULES } from './nested.js';
import { OFFICE_RULES } from './office.js';
import { OTHER_NAME_RULES } from './other-names.js';
import { PRINTED_RULES } from './printed.js';
import { TYPED_RULES } from './typed.js';
import { UNKNOWN_RULES } from './unknown.js';
import { CELL_RULES, VALUE_RULES } from './values.js';

/** The tokens of RFC 6749 and RFC 7009, which OAuth libraries quote. */
const OAUTH_EXAMPLES = [
  '2YotnFZFEjr1zCsicMWpAA',
  'tGzv3JOkF0XG5Qx2TlKWIA',
  'czZCaGRSa3F0MzpnWDFmQmF0M2JW',
  '45ghiukldjahdnhzdauz',
];

export const SECRETS: RuleSetDefinition = {
  // In this dialect a pattern's first non-empty group is its secret, and `generic` rules yield to the others.
  dialect: 'gitleaks',
  allow: [
    {
      description: 'Blanked out, or from a manual',
      regexes: ['EXAMPLE|x{8}|X{8}|0{20}', `^${anyOf(...OAUTH_EXAMPLES)}$`],
    },
  ],
  rules: [
    ...CLOUD_RULES,
    ...DATA_RULES,
    ...DEVELOPMENT_RULES,
    ...AI_RULES,
    ...MESSAGING_RULES,
    ...COMMERCE_RULES,
    ...OFFICE_RULES,
    ...IDENTITY_RULES,
    ...KEY_RULES,
    ...CREDENTIAL_RULES,
    ...ARGUMENT_RULES,
    ...CELL_RULES,
    ...VALUE_RULES,
    ...INLINE_RULES,
    ...LOGIN_RULES,
    ...NEIGHBOUR_RULES,
    ...NESTED_RULES,
    ...COLUMN_RULES,
    ...OTHER_NAME_RULES,
    ...KUBERNETES_RULES,
    ...FILE_RULES,
    ...TYPED_RULES,
    ...PRINTED_RULES,
    ...UNKNOWN_RULES,
  ],
};
