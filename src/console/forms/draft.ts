/** What the user has put into a form: rules, content and options. */
import { computed, signal } from '@preact/signals';
import type { Input, Rule, ScanOptions } from '../../client/index.js';

/** Something is missing from a form. */
export class DraftError extends Error {}

export class MatchFlags {
  readonly caseInsensitive = signal(false);
  readonly wholeWord = signal(false);
  readonly bytes = signal(false);

  get value(): { caseInsensitive: boolean; wholeWord: boolean; bytes: boolean } {
    return { caseInsensitive: this.caseInsensitive.value, wholeWord: this.wholeWord.value, bytes: this.bytes.value };
  }
}

export class RuleDraft {
  readonly kind = signal<'sets' | 'typed'>('sets');
  readonly sets = signal<readonly string[]>(['secrets']);
  readonly syntax = signal<'regex' | 'literal' | 'hex'>('regex');
  readonly pattern = signal('');
  readonly flags = new MatchFlags();
  readonly rule = computed((): Rule => ({
    id: 'typed-rule',
    [this.syntax.value]: this.pattern.value,
    ...this.flags.value,
  }));

  read(): { ruleset: string } | { rules: Rule[] } {
    if (this.kind.value === 'typed') {
      if (this.pattern.value === '') throw new DraftError('Type a pattern first.');
      return { rules: [this.rule.value] };
    }
    if (this.sets.value.length === 0) throw new DraftError('Pick a rule set first.');
    return { ruleset: this.sets.value.join(',') };
  }
}

export type ContentKind = 'text' | 'files' | 'paths' | 'dataset';
export type Content = { files: readonly File[] } | { inputs: Input[] };

/** Fails if the file has changed or gone since it was chosen. */
export const tryReading = (file: File): Promise<unknown> => file.slice(0, 1).arrayBuffer();
const identityOf = ({ name, size, lastModified }: File): string => `${size} ${lastModified} ${name}`;

export class ContentDraft {
  readonly kind = signal<ContentKind>('files');
  readonly text = signal('');
  readonly files = signal<readonly File[]>([]);
  readonly paths = signal('');
  readonly dataset = signal('');

  addFiles(files: readonly File[]): void {
    const names = new Set(files.map(({ name }) => name));
    const identities = new Set(files.map(identityOf));
    const others = this.files.value.filter((file) => !identities.has(identityOf(file)));
    this.files.value = [...others, ...files];
    this.kind.value = 'files';
    // A namesake is another folder's file, unless it is this one before an edit, which can no longer be read.
    for (const namesake of others.filter(({ name }) => names.has(name)))
      tryReading(namesake).catch(() => this.removeFile(namesake));
  }

  removeFile(file: File): void {
    this.files.value = this.files.value.filter((other) => other !== file);
  }

  read(): Content {
    switch (this.kind.value) {
      case 'text':
        if (this.text.value === '') throw new DraftError('Paste some text first.');
        return { inputs: [{ name: 'text', text: this.text.value }] };
      case 'files':
        if (this.files.value.length === 0) throw new DraftError('Drop or choose a file first.');
        return { files: this.files.value };
      case 'paths': {
        const paths = this.paths.value.split('\n').flatMap((line) => line.trim() || []);
        if (paths.length === 0) throw new DraftError('Give a path first.');
        return { inputs: paths.map((path) => (path.startsWith('s3://') ? { s3: path } : { path })) };
      }
      case 'dataset':
        if (this.dataset.value === '') throw new DraftError('Pick a dataset first.');
        return { inputs: [{ dataset: this.dataset.value }] };
    }
  }
}

export type Decoding = NonNullable<ScanOptions['decode']>[number];

export class OptionsDraft {
  readonly decodesByDefault = signal(true);
  readonly decode = signal<readonly Decoding[]>(['bom', 'archive']);
  readonly inlineAllow = signal(false);
  readonly maxHitsPerRule = signal('');

  read(): ScanOptions {
    const cap = this.maxHitsPerRule.value;
    return {
      ...(!this.decodesByDefault.value && { decode: [...this.decode.value] }),
      inlineAllow: this.inlineAllow.value,
      ...(cap !== '' && { maxHitsPerRule: Number(cap) }),
    };
  }
}

export class Draft {
  readonly rules = new RuleDraft();
  readonly content = new ContentDraft();
  readonly options = new OptionsDraft();

  /** Values that are the same, one by one, for as long as the form asks for the same scan. */
  snapshot(): unknown[] {
    const { rules, content, options } = this;
    const chosenRules = rules.kind.value === 'sets' ? rules.sets.value : rules.rule.value;
    return [JSON.stringify([chosenRules, options.read()]), content.kind.value, content[content.kind.value].value];
  }
}
