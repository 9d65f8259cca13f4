/** `--update-baseline`: accepts the hits of a scan, and drops the entries that it looked for and did not find. */
import { existsSync } from 'node:fs';
import { defaultName } from '../../inputs/input.js';
import { isOfPlace, stemOf } from '../../protocol/fingerprint.js';
import type { NotesOf } from '../../render/sarif.js';
import { decodeRuleText } from '../../rules/rule-text.js';
import { OutputFile } from '../report/output-file.js';
import { counted, notify } from '../terminal.js';
import { readUserFile } from '../user-files.js';
import { entryOf, formatBaseline, type BaselineEntry } from './baseline-file.js';
import type { Selection } from './files.js';
import { readsGit, type ScanFlags } from './flags.js';
import type { Sighting } from './known-hits.js';
import { nameOf, STANDARD_INPUT } from './place.js';

export class BaselineUpdate {
  private readonly found = new Map<string, BaselineEntry>();
  /** Those that go on under another fingerprint. */
  private readonly renamed = new Set<string>();
  private readonly skipped: string[] = [];
  private added = 0;

  constructor(
    private readonly entries: readonly BaselineEntry[],
    private readonly flags: ScanFlags,
    private readonly selection: Selection,
  ) {}

  add({ hit, entry }: Sighting): void {
    const { found, flags } = this;
    const hasMoved = entry && isOfPlace(hit) && stemOf(entry.fingerprint) === stemOf(hit.fingerprint);
    if (entry?.fingerprint === hit.fingerprint || (hasMoved && readsGit(flags))) {
      // One from `--ignore` is only a fingerprint.
      found.set(
        entry.fingerprint,
        entry.input === undefined ? { ...entryOf(hit), commit: undefined, ...entry } : entry,
      );
    } else if (!found.has(hit.fingerprint)) {
      const commit = flags.git === undefined ? undefined : hit.commit;
      found.set(hit.fingerprint, { ...entry, ...entryOf({ ...hit, commit }) });
      if (!entry) this.added++;
      // An entry for the files is still needed after a scan of history, and the other way round.
      else if (!flags.staged && !entry.commit === !commit) this.renamed.add(entry.fingerprint);
    }
  }

  skip(input: string): void {
    this.skipped.push(input);
  }

  save(notesOf: NotesOf): void {
    const { found, renamed } = this;
    const path = this.flags.baseline!;
    const unseen = this.entries.filter(({ fingerprint }) => !found.has(fingerprint) && !renamed.has(fingerprint));
    const kept = unseen.filter((entry) => !this.wasLookedFor(entry, notesOf));
    const all = new Map([...kept, ...found.values()].map((entry) => [entry.fingerprint, entry]));
    const text = formatBaseline([...all.values()]);
    const before = existsSync(path) && decodeRuleText(readUserFile(path, 'The baseline')).lines.filter(Boolean);
    if (before && before.join('\n') === text.trimEnd()) {
      notify('note', `The baseline ${path} is up to date`);
      return;
    }
    const file = new OutputFile(path, false);
    try {
      file.write(text);
      file.publish();
    } finally {
      file.close();
    }
    const changes = `${this.added} added, ${unseen.length - kept.length} removed`;
    notify('note', `The baseline ${path} now has ${counted(all.size, 'hit')}: ${changes}`);
  }

  /** Git shows only changes. A scan of other files, or with other rules, says nothing of an entry either. */
  private wasLookedFor({ input, ruleId, commit }: BaselineEntry, notesOf: NotesOf): boolean {
    const { place, paths, isExcluded } = this.selection;
    if (readsGit(this.flags) || commit || typeof input !== 'string' || typeof ruleId !== 'string') return false;
    const holds = (top: string): boolean =>
      top === ''
        ? !/^\.{0,2}\//.test(input)
        : input === top || input.startsWith(`${top}/`) || input.startsWith(`${top}!`);
    const tops = paths.map((path, index) =>
      path === STANDARD_INPUT ? (this.flags.name ?? defaultName(index)) : nameOf(place, path),
    );
    const isLeftOut = this.skipped.some(holds) || [input, input.split('!')[0]!].some((name) => isExcluded(name, false));
    return tops.some(holds) && !isLeftOut && notesOf(ruleId, undefined) !== undefined;
  }
}
