/** The rule set that is being written or uploaded. There is one, so that other views can start it. */
import { signal } from '@preact/signals';
import type { RuleFileQuery, RuleSetDefinition } from '../../client/index.js';
import { goTo } from '../route.js';
import type { Snapshot } from '../ui/requests.js';
import { DraftError, MatchFlags } from './draft.js';
import { checked } from './request.js';
import { Submission } from './submission.js';

export type RuleFormat = RuleFileQuery['format'];

/** Any other name, such as `list.txt`, gives no format: read as regexes, a list of literals would miss hits. */
const ENDINGS: readonly (readonly [RegExp, RuleFormat])[] = [
  [/\.json$/i, 'json'],
  [/\.toml$/i, 'gitleaks'],
  [/\.ya?ml$/i, 'yaml'],
  [/\.literals(?:\.txt)?$/i, 'literals'],
  [/\.regexes(?:\.txt)?$/i, 'regexes'],
  [/(?<=^hosts)(?:\.txt)?$|\.(?:[ct]sv|hosts|(?:ip|net)set|stix2?|indicators(?:\.txt)?)$/i, 'indicators'],
];

function meaningOf({ name }: File): { name: string; format: RuleFormat | undefined } {
  const [ending = /\.[^.]*$/, format] = ENDINGS.find(([each]) => each.test(name)) ?? [];
  return {
    name: name
      .replace(ending, '')
      .replace(/^\W+/, '')
      .replace(/[^\w.-]+/g, '-'),
    format,
  };
}

/** A folder of YAML rules is one set. Any other files cannot be joined, and none is left out in silence. */
function asOneFile(files: readonly File[]): File {
  if (files.length === 1) return files[0]!;
  const rules = files.filter((file) => meaningOf(file).format ?? /\.txt$/i.test(file.name));
  if (rules.length === 0 || rules.some((file) => meaningOf(file).format !== 'yaml'))
    throw new DraftError('A set is made from one file, or from several YAML files.');
  const [folder, below] = rules[0]!.name.split('/');
  return new File(
    rules.flatMap((file) => [file, '\n']),
    `${below === undefined ? 'rules' : folder!}.yml`,
  );
}

export class RuleSetDraft {
  readonly name = signal('');
  readonly format = signal<RuleFormat | ''>('');
  readonly text = signal('');
  /** Takes the place of `text`. */
  readonly file = signal<File>();
  readonly flags = new MatchFlags();
  readonly skipInvalid = signal(false);

  get isList(): boolean {
    return ['literals', 'regexes', 'indicators'].includes(this.format.value);
  }

  choose(files: readonly File[]): void {
    if (files.length === 0) return;
    const file = asOneFile(files);
    this.removeFile();
    const { name, format } = meaningOf(file);
    this.file.value = file;
    this.name.value ||= name;
    // A format that was chosen for typed rules says nothing of the file.
    if (format || this.text.value !== '') this.format.value = format ?? '';
  }

  /** Its format goes with it, and so does the name that it gave. */
  removeFile(): void {
    if (!this.file.value) return;
    if (this.name.value === meaningOf(this.file.value).name) this.name.value = '';
    this.format.value = '';
    this.file.value = undefined;
  }

  snapshot(): Snapshot {
    const fields = [this.name, this.format, this.text, this.file, this.skipInvalid];
    return [...fields.map(({ value }) => value), JSON.stringify(this.flags.value)];
  }

  async read(): Promise<{ content: Blob; query: RuleFileQuery }> {
    const [format, file, text] = [this.format.value, this.file.value, this.text.value];
    if (!file && text.trim() === '') throw new DraftError('Type some rules or choose a file first.');
    if (format === '')
      throw new DraftError('Choose the format first. Text such as `1+1` is found as it stands only as a literal.');
    const query = { format, skipInvalid: this.skipInvalid.value, ...(this.isList && this.flags.value) };
    return { content: file ? (await checked({ files: [file] })).files[0]! : new Blob([text]), query };
  }
}

export const ruleSetForm = new Submission('rulesets', () => new RuleSetDraft());

/** Opens the form with this in it. */
export function startRuleSet(definition: RuleSetDefinition): void {
  const draft = ruleSetForm.reset();
  draft.format.value = 'json';
  draft.text.value = JSON.stringify(definition, undefined, 2);
  goTo('rulesets');
}
