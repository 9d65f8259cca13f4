import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { ApiError, type ChangeOptions, type RuleFileQuery } from '../../../client/index.js';
import { api, mayChange } from '../../api.js';
import { counted } from '../../format.js';
import { CreateForm } from '../../forms/create-form.js';
import { FileChooser, FileRow, PageDrop } from '../../forms/file-drop.js';
import { FlagChecks } from '../../forms/rule-picker.js';
import { ruleSetForm, type RuleFormat } from '../../forms/rule-set-draft.js';
import { askingFirst, type Store } from '../../forms/submission.js';
import { boundTo, Check, NameField, Select } from '../../ui/controls.js';
import { FORMATS } from './formats.js';
import { patternsIn, RuleErrors, type PatternFinder } from './rule-errors.js';

const FORMAT_OPTIONS = new Map<RuleFormat | '', string>([
  ['', 'Choose a format'],
  ...Object.entries(FORMATS).map(([format, { label }]) => [format as RuleFormat, label] as const),
]);

/** Looks in the rules that were last refused. */
const patternOf = signal<PatternFinder>(() => undefined);

const choose = (files: File[]): void => ruleSetForm.draft.value.choose(files);

function storing(name: string, content: Blob, query: RuleFileQuery): Store {
  const send =
    (condition: ChangeOptions): Store =>
    async (signal) => {
      try {
        return (await api().putRuleFile(name, content, { ...query, ...condition, signal })).name;
      } catch (error) {
        if (error instanceof ApiError && error.errors.length > 0)
          patternOf.value = patternsIn(await content.text(), query.format);
        throw error;
      }
    };
  return askingFirst(
    // Any other set of that name is not replaced: the new one hides it, or the service refuses the name.
    async (signal) =>
      (await api().listRuleSets({ signal })).rulesets.find((set) => set.name === name && mayChange(set)),
    send({ ifNoneMatch: '*' }),
    ({ etag, ruleCount }) => ({
      title: `The rule set "${name}" exists already`,
      detail: `It has ${counted(ruleCount, 'rule')}. Whoever scans with it gets the new rules instead.`,
      verb: 'Replace it',
      store: send({ ifMatch: etag }),
    }),
  );
}

export function RuleSetForm(): VNode {
  const draft = ruleSetForm.draft.value;
  const [name, file, format] = [draft.name.value, draft.file.value, draft.format.value];
  const submit = (): void =>
    ruleSetForm.submit(`The rule set "${name}"`, async (signal) => {
      const { content, query } = await draft.read();
      return storing(name, content, query)(signal);
    });
  const { error } = ruleSetForm.action;
  const errors = error instanceof ApiError ? error.errors : [];
  const faults = errors.length > 0 && <RuleErrors errors={errors} patternOf={patternOf.value} />;
  return (
    <CreateForm title="New rule set" verb="Save rule set" submission={ruleSetForm} onSubmit={submit} faults={faults}>
      <div class="pair">
        <NameField name={draft.name} example="tokens" />
        <div class="field stack">
          <span>Format</span>
          <Select label="Format" value={draft.format} options={FORMAT_OPTIONS} />
        </div>
      </div>
      <PageDrop onFiles={choose} />
      {file ? (
        <FileRow file={file}>
          <button type="button" class="quiet small" onClick={() => draft.removeFile()}>
            Remove
          </button>
        </FileRow>
      ) : (
        <textarea
          aria-label="Rules"
          rows={9}
          spellcheck={false}
          placeholder={format ? FORMATS[format].example : 'Choose a format, and type the rules here.'}
          {...boundTo(draft.text)}
        />
      )}
      <FileChooser onFiles={choose} isSingle />
      {draft.isList && <FlagChecks flags={draft.flags} />}
      <Check label="Keep the valid rules if some are not" checked={draft.skipInvalid} />
    </CreateForm>
  );
}
