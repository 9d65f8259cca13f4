/** The rule sets that every server has, and that cannot be changed. */
import type { RuleSetDefinition } from '../rule.js';

export const BUILT_IN_SETS: Record<string, RuleSetDefinition> = {
  secrets: {
    rules: [
      {
        id: 'aws-access-key-id',
        description: 'AWS access key id',
        severity: 'high',
        tags: ['cloud'],
        regex: '\\b(?:AKIA|ASIA)[A-Z2-7]{16}\\b',
      },
      {
        id: 'github-token',
        description: 'GitHub token',
        severity: 'critical',
        tags: ['code-host'],
        regex: '\\bgh[pousr]_[A-Za-z0-9]{36}\\b',
      },
    ],
  },
  pii: {
    rules: [
      {
        id: 'payment-card',
        description: 'Payment card number',
        severity: 'high',
        tags: ['financial'],
        regex: '\\b4\\d{3}(?:[ -]?\\d{4}){3}\\b',
        validator: 'luhn',
      },
    ],
  },
};
