/** The receipts of additions to datasets, in the data folder's database. */
import type { Statement } from '../../protocol/database.js';
import type { Database } from './database.js';
import type { Receipt } from './job-record.js';

/** What is known of an addition as its parts are stored. Counting them comes later, and may be cut short. */
export interface Outcome {
  readonly name: string;
  readonly etag: string;
  readonly isNew: boolean;
}

export class LocalAdditions {
  constructor(private readonly db: Database) {}

  /** For the transaction that stores the parts, which it fails if the key has a receipt. */
  insertion({ key, digest }: Receipt, dataset: string, outcome: Outcome): Statement {
    const sql = 'INSERT INTO additions VALUES (?, ?, ?, ?, ?, NULL)';
    return [sql, key, digest, dataset, Date.now(), JSON.stringify(outcome)];
  }

  async get(key: string): Promise<{ digest: string; outcome: Outcome; answer: unknown } | undefined> {
    const [row] = await this.db.run<{ digest: string; outcome: string; answer: string | null }>([
      'SELECT * FROM additions WHERE key = ? AND dataset IS NOT NULL',
      key,
    ]);
    const answer: unknown = row?.answer ? JSON.parse(row.answer) : undefined;
    return row && { digest: row.digest, outcome: JSON.parse(row.outcome) as Outcome, answer };
  }

  /** Keeps the answer unless there is one, and gives the one that stands. */
  async settle<Answer>(key: string, answer: Answer): Promise<Answer> {
    const [row] = await this.db.run<{ answer: string }>(
      ['UPDATE additions SET answer = ? WHERE key = ? AND answer IS NULL', JSON.stringify(answer), key],
      ['SELECT answer FROM additions WHERE key = ?', key],
    );
    return row ? (JSON.parse(row.answer) as Answer) : answer;
  }

  /** The keys of those from before `time`, and of those whose dataset was deleted or replaced. */
  async spent(time: number): Promise<string[]> {
    const sql = 'SELECT key FROM additions WHERE dataset IS NULL UNION SELECT key FROM additions WHERE added_at < ?';
    return (await this.db.run<{ key: string }>([sql, time])).map(({ key }) => key);
  }

  remove(keys: readonly string[]): Promise<void> {
    return this.db.remove([
      'DELETE FROM additions WHERE key IN (SELECT value FROM json_each(?))',
      JSON.stringify(keys),
    ]);
  }
}
