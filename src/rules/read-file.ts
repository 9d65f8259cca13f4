/** Reads rule files of any format. Compiling the definition may find more faults. */
import { SET_ALLOWLIST } from './check.js';
import { isList, type RuleFormat } from './formats.js';
import { readGitleaks, type Bases } from './gitleaks/extend.js';
import { readJsonRules } from './json-format.js';
import { readRuleList } from './list-format.js';
import { refusedFile, WHOLE_FILE, withUniqueIds, type RuleFile } from './rule-text.js';
import { widestLayers, type MatchFlags, type RuleSetDefinition, type RuleWarning } from './rule.js';
import { defined } from './table.js';
import { readYamlRules } from './yaml/read.js';

export interface ReadOptions extends Bases {
  /** For every rule of a list. */
  flags?: MatchFlags;
}

export interface NamedFile {
  readonly name: string;
  readonly bytes: Uint8Array;
  readonly format: RuleFormat;
}

export function readRuleFile(bytes: Uint8Array, format: RuleFormat, options: ReadOptions = {}): RuleFile {
  const { flags = {} } = options;
  if (isList(format)) return readRuleList(bytes, format, flags);
  const stray = Object.entries(flags).find(([, isSet]) => isSet);
  if (stray) return refusedFile(`\`${stray[0]}\` is for lists: in this format, each rule says how it matches`);
  if (format === 'gitleaks') return readGitleaks(bytes, options);
  return format === 'json' ? readJsonRules(bytes) : readYamlRules(bytes);
}

/** The files of a folder as one set. Each file's allowlists hold for its own rules. */
export function readRuleFiles(files: readonly NamedFile[], options: ReadOptions = {}): RuleFile {
  if (files.length === 1) return readRuleFile(files[0]!.bytes, files[0]!.format, options);
  const read = files.map(({ name, bytes, format }) => ({ name, format, ...readRuleFile(bytes, format, options) }));
  const from = <T extends RuleWarning>(name: string, remarks: T[]): T[] =>
    remarks.map((remark) => ({ ...remark, message: `in ${JSON.stringify(name)}: ${remark.message}` }));
  const errors = read.flatMap(({ name, errors }) => from(name, errors));
  const warnings = read.flatMap(({ name, warnings }) => from(name, warnings));
  if (errors.some(({ ruleId }) => ruleId === WHOLE_FILE || ruleId === SET_ALLOWLIST))
    return { definition: { rules: [] }, errors, warnings };
  const dialect = read[0]?.definition.dialect;
  const odd = read.find(({ definition }) => definition.dialect !== dialect || (definition.extends ?? definition.omit));
  if (odd)
    return refusedFile(
      `${JSON.stringify(odd.name)} cannot share a set with the other files: it has another dialect, or \`extends\``,
    );
  const indicators = new Set<string>();
  const rules = read.flatMap(({ name, format, definition: { rules, allow } }) => {
    if (format === 'indicators') return rules.filter(({ id }) => !indicators.has(id) && indicators.add(id));
    if (format === 'regexes') return rules.map((rule) => ({ ...rule, id: `${name}:${rule.id}` }));
    return allow ? rules.map((rule) => ({ ...rule, allow: [...allow, ...(rule.allow ?? [])] })) : rules;
  });
  const decodesLayers = dialect ? undefined : widestLayers(read.map(({ definition }) => definition));
  return withUniqueIds({ definition: defined<RuleSetDefinition>({ rules, dialect, decodesLayers }), errors, warnings });
}
