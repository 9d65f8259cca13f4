/** Rule sets in the data folder's database. */
import type { Statement } from '../../protocol/database.js';
import type { StoredSource } from '../../rules/source.js';
import type { Database } from './database.js';
import type { NamedSet, RuleSetInfo, RuleSetRecords } from './store.js';

export const DROP_UNUSED_SOURCES: Statement = [
  'DELETE FROM sources WHERE key NOT IN (SELECT source FROM rule_sets UNION SELECT source FROM specs)',
];

export function keepSource({ key, settings, ruleCount, body }: StoredSource): Statement {
  return ['INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?)', key, settings, ruleCount, body];
}

export class LocalRuleSets implements RuleSetRecords {
  constructor(private readonly db: Database) {}

  async list(): Promise<NamedSet[]> {
    const rows = await this.db.run<{ info: string; source: string }>(['SELECT info, source FROM rule_sets']);
    return rows.map(({ info, source }) => ({ info: JSON.parse(info) as RuleSetInfo, key: source }));
  }

  async put(info: RuleSetInfo, source: StoredSource): Promise<boolean> {
    // Requests are served in order, so none comes between these two.
    const [before] = await Promise.all([
      this.db.run(['SELECT name FROM rule_sets WHERE name = ?', info.name]),
      this.db.run(
        keepSource(source),
        ['INSERT OR REPLACE INTO rule_sets VALUES (?, ?, ?)', info.name, source.key, JSON.stringify(info)],
        DROP_UNUSED_SOURCES,
      ),
    ]);
    return before.length === 0;
  }

  async delete(name: string): Promise<void> {
    await this.db.run(['DELETE FROM rule_sets WHERE name = ?', name], DROP_UNUSED_SOURCES);
  }

  async source(key: string): Promise<StoredSource | undefined> {
    const [row] = await this.db.run<{ settings: string; rule_count: number; body: ArrayBuffer }>([
      'SELECT settings, rule_count, body FROM sources WHERE key = ?',
      key,
    ]);
    return row && { key, settings: row.settings, ruleCount: row.rule_count, body: new Uint8Array(row.body) };
  }
}
