import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { ApiError, type RuleSet } from '../../../client/index.js';
import { FileChooser, FileRow, PageDrop } from '../../forms/file-drop.js';
import { FlagChecks } from '../../forms/rule-picker.js';
import { ruleSetDraft as draft, type RuleFormat } from '../../forms/rule-set-draft.js';
import { goTo } from '../../route.js';
import { boundTo, Check, CreateForm, NameField, Select } from '../../ui/controls.js';
import { useAction } from '../../ui/requests.js';
import { patternsIn, RuleErrors, type PatternFinder } from './rule-errors.js';

const FORMATS: Record<RuleFormat, { label: string; example: string }> = {
  regexes: { label: 'Regexes, one a line', example: 'tok_[a-z0-9]{8}\n(?i)password\\s*=\\s*\\S+' },
  literals: { label: 'Literals, one a line', example: 'Project Falcon\nDO NOT DISTRIBUTE' },
  indicators: { label: 'Indicators: list, CSV, hosts, STIX, MISP', example: 'evil[.]example\n203.0.113.42' },
  gitleaks: {
    label: 'gitleaks or Betterleaks TOML',
    example: "[[rules]]\nid = \"token\"\nregex = '''tok_[a-z0-9]{8}'''",
  },
  yaml: {
    label: 'Nosey Parker, Titus or Kingfisher YAML',
    example: 'rules:\n  - id: token\n    pattern: (tok_[a-z0-9]{8})',
  },
  json: { label: 'JSON', example: '{"rules": [{"id": "token", "regex": "tok_[a-z0-9]{8}", "severity": "high"}]}' },
};
const FORMAT_OPTIONS = new Map(Object.entries(FORMATS).map(([format, { label }]) => [format as RuleFormat, label]));

const chooseFirst = ([file]: File[]): void => file && draft.choose(file);

export function RuleSetForm({ taken }: { taken: readonly string[] }): VNode {
  const action = useAction();
  const patternOf = useSignal<PatternFinder>(() => undefined);
  const store = async (signal: AbortSignal): Promise<RuleSet> => {
    const [format, content] = [draft.format.value, await draft.content()];
    try {
      const set = await draft.store(content, signal);
      draft.clear();
      return set;
    } catch (error) {
      if (error instanceof ApiError && error.errors.length > 0)
        patternOf.value = patternsIn(await content.text(), format);
      throw error;
    }
  };
  const file = draft.file.value;
  const submit = (): void => action.run(store, ({ name }) => goTo('rulesets', name));
  const verb = taken.includes(draft.name.value) ? 'Replace rule set' : 'Save rule set';
  const { error } = action;
  const faults = error instanceof ApiError && <RuleErrors errors={error.errors} patternOf={patternOf.value} />;
  return (
    <CreateForm title="New rule set" verb={verb} action={action} onSubmit={submit} faults={faults}>
      <div class="pair">
        <NameField name={draft.name} example="tokens" />
        <div class="field stack">
          <span>Format</span>
          <Select label="Format" value={draft.format} options={FORMAT_OPTIONS} />
        </div>
      </div>
      <PageDrop onFiles={chooseFirst} />
      {file ? (
        <FileRow file={file}>
          {' '}
          <button type="button" class="quiet small" onClick={() => (draft.file.value = undefined)}>
            Remove
          </button>
        </FileRow>
      ) : (
        <textarea
          aria-label="Rules"
          rows={7}
          spellcheck={false}
          placeholder={FORMATS[draft.format.value].example}
          {...boundTo(draft.text)}
        />
      )}
      <FileChooser onFiles={chooseFirst} isSingle />
      {draft.isList && <FlagChecks flags={draft.flags} />}
      <Check label="Keep the valid rules if some are not" checked={draft.skipInvalid} />
    </CreateForm>
  );
}
