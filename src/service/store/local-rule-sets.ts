/** Rule sets in the data folder's database. */
import pLimit from 'p-limit';
import type { Statement } from '../../protocol/database.js';
import type { StoredSource } from '../../rules/source.js';
import type { Database } from './database.js';
import type { KeyCheck, NamedSet, RuleSetInfo, RuleSetRecords } from './store.js';

export const DROP_UNUSED_SOURCES: Statement = [
  'DELETE FROM sources WHERE key NOT IN (SELECT source FROM rule_sets UNION SELECT source FROM specs)',
];

export function keepSource({ key, settings, ruleCount, body }: StoredSource): Statement {
  return ['INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?)', key, settings, ruleCount, body];
}

export class LocalRuleSets implements RuleSetRecords {
  /** So that no change comes between another and its check. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly db: Database) {}

  async list(): Promise<NamedSet[]> {
    const rows = await this.db.run<{ info: string; source: string }>(['SELECT info, source FROM rule_sets']);
    return rows.map(({ info, source }) => ({ info: JSON.parse(info) as RuleSetInfo, key: source }));
  }

  put(info: RuleSetInfo, source: StoredSource, check?: KeyCheck): Promise<boolean> {
    const row: Statement = [
      'INSERT OR REPLACE INTO rule_sets VALUES (?, ?, ?)',
      info.name,
      source.key,
      JSON.stringify(info),
    ];
    return this.inTurn(async () => {
      const before = await this.keyOf(info.name);
      check?.(before);
      await this.db.run(keepSource(source), row, DROP_UNUSED_SOURCES);
      return before === undefined;
    });
  }

  delete(name: string, check?: KeyCheck): Promise<void> {
    return this.inTurn(async () => {
      check?.(await this.keyOf(name));
      await this.db.remove(['DELETE FROM rule_sets WHERE name = ?', name], DROP_UNUSED_SOURCES);
    });
  }

  async source(key: string): Promise<StoredSource | undefined> {
    const [row] = await this.db.run<{ settings: string; rule_count: number; body: ArrayBuffer }>([
      'SELECT settings, rule_count, body FROM sources WHERE key = ?',
      key,
    ]);
    return row && { key, settings: row.settings, ruleCount: row.rule_count, body: new Uint8Array(row.body) };
  }

  private async keyOf(name: string): Promise<string | undefined> {
    const [row] = await this.db.run<{ source: string }>(['SELECT source FROM rule_sets WHERE name = ?', name]);
    return row?.source;
  }
}
