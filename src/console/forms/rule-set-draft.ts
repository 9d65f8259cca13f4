/** The rule set that is being written or uploaded. There is one, so that a typed rule can be sent here. */
import { signal } from '@preact/signals';
import type { Rule, RuleFileQuery, RuleSet, RuleSetDefinition } from '../../client/index.js';
import { api } from '../api.js';
import { DraftError, MatchFlags } from './draft.js';
import { checked } from './request.js';

export type RuleFormat = RuleFileQuery['format'] | 'json';

class RuleSetDraft {
  readonly name = signal('');
  readonly format = signal<RuleFormat>('regexes');
  readonly text = signal('');
  /** Takes the place of `text`. */
  readonly file = signal<File>();
  readonly flags = new MatchFlags();
  readonly skipInvalid = signal(false);

  get isList(): boolean {
    return !['json', 'gitleaks', 'yaml'].includes(this.format.value);
  }

  fillWith(rules: Rule[]): void {
    this.file.value = undefined;
    this.format.value = 'json';
    this.text.value = JSON.stringify({ rules }, undefined, 2);
  }

  choose(file: File): void {
    const dot = file.name.lastIndexOf('.');
    const [stem, extension] = dot < 0 ? [file.name, ''] : [file.name.slice(0, dot), file.name.slice(dot).toLowerCase()];
    this.file.value = file;
    this.name.value ||= stem.replace(/^\W+/, '').replace(/[^\w.-]+/g, '-');
    if (extension === '.json') this.format.value = 'json';
    else if (extension === '.toml') this.format.value = 'gitleaks';
    else if (['.yml', '.yaml'].includes(extension)) this.format.value = 'yaml';
    else if (/^hosts$|\.(?:[ct]sv|hosts|(?:ip|net)set|stix2?)$/i.test(file.name)) this.format.value = 'indicators';
    else if (!this.isList) this.format.value = 'regexes';
  }

  async content(): Promise<Blob> {
    if (this.file.value) return (await checked({ files: [this.file.value] })).files[0]!;
    if (this.text.value.trim() === '') throw new DraftError('Type some rules or choose a file first.');
    return new Blob([this.text.value]);
  }

  async store(content: Blob, signal: AbortSignal): Promise<RuleSet> {
    const [name, format] = [this.name.value, this.format.value];
    const options = { skipInvalid: this.skipInvalid.value, signal };
    if (format === 'json')
      return api().putRuleSet(name, JSON.parse(await content.text()) as RuleSetDefinition, options);
    return api().putRuleFile(name, content, { format, ...(this.isList && this.flags.value), ...options });
  }

  clear(): void {
    this.name.value = this.text.value = '';
    this.file.value = undefined;
  }
}

export const ruleSetDraft = new RuleSetDraft();
