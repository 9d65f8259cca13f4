/** What the user has put into a form: rules, content and options. */
import { computed, signal } from '@preact/signals';
import type { Input, Rule, ScanOptions } from '../../client/index.js';
import { MiB } from '../format.js';
import type { Snapshot } from '../ui/requests.js';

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

/** A namesake is another folder's file, unless it is the same in all ways, or can no longer be read after an edit. */
async function isSuperseded(old: File, added: readonly File[]): Promise<boolean> {
  const startOf = (file: File): Promise<string> => file.slice(0, MiB).text();
  const twins = added.filter(({ size, lastModified }) => size === old.size && lastModified === old.lastModified);
  const start = await startOf(old).catch(() => undefined);
  return start === undefined || (await Promise.all(twins.map(startOf))).includes(start);
}

export class ContentDraft {
  readonly kind = signal<ContentKind>('files');
  readonly text = signal('');
  /** A paste that is too long for the editor. It takes the place of `text`. */
  readonly longPaste = signal<File>();
  readonly files = signal<readonly File[]>([]);
  readonly paths = signal('');
  readonly dataset = signal('');
  /** These two pick a part of the dataset. */
  readonly prefix = signal('');
  readonly addedSince = signal('');

  async addFiles(added: readonly File[]): Promise<void> {
    const [earlier, byName] = [this.files.value, Map.groupBy(added, ({ name }) => name)];
    this.files.value = [...earlier, ...added];
    this.kind.value = 'files';
    const superseded = new Set<File>();
    for (const old of earlier)
      if (byName.has(old.name) && (await isSuperseded(old, byName.get(old.name)!))) superseded.add(old);
    if (superseded.size > 0) this.files.value = this.files.value.filter((file) => !superseded.has(file));
  }

  removeFile(file: File): void {
    this.files.value = this.files.value.filter((other) => other !== file);
  }

  snapshot(): Snapshot {
    return [
      this.kind.value,
      this[this.kind.value].value,
      this.longPaste.value,
      this.prefix.value,
      this.addedSince.value,
    ];
  }

  read(): Content {
    switch (this.kind.value) {
      case 'text':
        if (this.longPaste.value) return { files: [this.longPaste.value] };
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
      case 'dataset': {
        if (this.dataset.value === '') throw new DraftError('Pick a dataset first.');
        const [prefix, addedSince] = [this.prefix.value, this.addedSince.value];
        const where = { ...(prefix && { prefix }), ...(addedSince && { addedSince }) };
        return { inputs: [{ dataset: this.dataset.value, ...((prefix || addedSince) && { where }) }] };
      }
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

  snapshot(): Snapshot {
    const { rules, content, options } = this;
    const chosenRules = rules.kind.value === 'sets' ? rules.sets.value : rules.rule.value;
    return [JSON.stringify([chosenRules, options.read()]), ...content.snapshot()];
  }
}
