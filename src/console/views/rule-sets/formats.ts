import type { RuleFormat } from '../../forms/rule-set-draft.js';

/** `name` is how a stored set's format is shown, and `label` how it is offered. */
export const FORMATS: Record<RuleFormat, { name: string; label: string; example: string }> = {
  literals: {
    name: 'Literals',
    label: 'Literals: exact text, one a line',
    example: 'Project Falcon\nDO NOT DISTRIBUTE',
  },
  regexes: { name: 'Regexes', label: 'Regexes, one a line', example: 'tok_[a-z0-9]{8}\n(?i)password\\s*=\\s*\\S+' },
  indicators: {
    name: 'Indicators',
    label: 'Indicators: list, CSV, hosts, STIX, MISP',
    example: 'evil[.]example\n203.0.113.0/24',
  },
  gitleaks: {
    name: 'gitleaks TOML',
    label: 'gitleaks or Betterleaks TOML',
    example: "[[rules]]\nid = \"token\"\nregex = '''tok_[a-z0-9]{8}'''",
  },
  yaml: {
    name: 'YAML',
    label: 'Nosey Parker, Titus or Kingfisher YAML',
    example: 'rules:\n  - id: token\n    pattern: (tok_[a-z0-9]{8})',
  },
  json: {
    name: 'JSON',
    label: 'JSON',
    example: '{"rules": [{"id": "token", "regex": "tok_[a-z0-9]{8}", "severity": "high"}]}',
  },
};
