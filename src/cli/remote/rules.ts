/** The chosen rules, as a server gets them: by name, within each request, or as a set that is removed at the end. */
import { randomUUID } from 'node:crypto';
import { asError } from '../../base/errors.js';
import { ApiError, type Client, type RuleSetDefinition as SentRules } from '../../client/index.js';
import type { NotesOf } from '../../render/sarif.js';
import type { RuleSetDefinition } from '../../rules/rule.js';
import { printRemarks, withErrorsPrinted } from '../rule-remarks.js';
import type { ScanFlags } from '../scan/flags.js';
import type { ChosenRules } from '../scan/rules.js';
import { notify } from '../terminal.js';
import { isAdminOnly } from './connection.js';

const PAGE_RULES = 10_000;
const DELETE_TIMEOUT_MS = 10_000;

export class RemoteRules {
  /** A file's rules, for as long as they are to go with each request. */
  inline: SentRules | undefined;
  private mayStore = true;
  private hasFaults = false;
  private temporary: { name: string; stored: Promise<unknown> } | undefined;
  /** By set and id. */
  private readonly notes = new Map<string, ReturnType<NotesOf>>();

  private constructor(
    private readonly client: Client,
    private readonly chosen: ChosenRules,
  ) {}

  static async open(client: Client, chosen: ChosenRules, flags: ScanFlags, needsNotes: boolean): Promise<RemoteRules> {
    const rules = new RemoteRules(client, chosen);
    const { name, file } = chosen;
    if (file) {
      const { checkSource } = await import('../../rules/compile.js');
      const { definition, errors, warnings } = withErrorsPrinted(name, () =>
        checkSource(file.source, flags.skipInvalid ?? false, flags),
      );
      printRemarks(name, errors, warnings);
      rules.inline = definition;
      rules.hasFaults = errors.length > 0;
      rules.learn(name, definition);
      if (needsNotes) for (const base of definition.extends ?? []) await rules.fetch(name, base, true);
    } else {
      for (const setName of name.split(',')) await rules.fetch(setName, setName, needsNotes);
    }
    return rules;
  }

  readonly notesOf: NotesOf = (ruleId, ruleset = this.chosen.name) => this.notes.get(`${ruleset}\0${ruleId}`);

  /** The name to scan an upload with. From here on a file's rules are on the server, unless the key may not store them. */
  async storedName(): Promise<string | undefined> {
    const { inline, chosen } = this;
    if (!inline) return this.temporary?.name ?? chosen.name;
    if (!this.mayStore) return undefined;
    const name = `temporary-${randomUUID()}`;
    const { source } = chosen.file!;
    // A long list is several times larger as JSON. With `skipInvalid`, the server could drop rules that passed here.
    const stored =
      'file' in source && source.format !== 'indicator-lines' && !this.hasFaults
        ? this.client.putRuleFile(name, source.file, { format: source.format, ...source.flags })
        : this.client.putRuleSet(name, inline);
    this.temporary = { name, stored };
    try {
      await stored;
    } catch (error) {
      if (!isAdminOnly(error)) throw error;
      this.mayStore = false;
      return undefined;
    }
    this.inline = undefined;
    return name;
  }

  async close(): Promise<void> {
    if (!this.temporary) return;
    const { name, stored } = this.temporary;
    // A request that was broken off could still store the set, after it had been deleted.
    if ((await stored.catch(asError)) instanceof ApiError) return;
    await this.client
      .deleteRuleSet(name, { signal: AbortSignal.timeout(DELETE_TIMEOUT_MS) })
      .catch((error: unknown) => {
        notify('warning', `The rule set ${name} may still be on the server. ${asError(error).message}`);
      });
  }

  /** Learns the rules of `from` and its bases as those of `setName`. */
  private async fetch(setName: string, from: string, needsNotes: boolean): Promise<void> {
    for (let offset = 0; ; offset += PAGE_RULES) {
      const page = await this.client.getRuleSet(from, { offset, limit: needsNotes ? PAGE_RULES : 0 });
      this.learn(setName, { rules: [], ...page });
      if (page.rules?.length === PAGE_RULES) continue;
      if (needsNotes) for (const base of page.extends ?? []) await this.fetch(setName, base, true);
      return;
    }
  }

  private learn(setName: string, { rules, dialect }: RuleSetDefinition): void {
    for (const rule of rules) {
      const key = `${setName}\0${rule.id}`;
      if (!this.notes.has(key)) this.notes.set(key, dialect ? { ...rule, dialect } : rule);
    }
  }
}
