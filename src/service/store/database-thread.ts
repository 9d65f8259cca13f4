/** The thread that owns the SQLite connection, and the only code that meets libsql and its faults. */
import { parentPort, workerData } from 'node:worker_threads';
import Sqlite from 'libsql';
import { restWhenIdle } from '../../base/rest.js';
import type { DatabaseReply, DatabaseRequest, Statement } from '../../protocol/database.js';
import { MIGRATIONS } from './migrations.js';
import { Reserve, RESERVE_SUFFIX } from './reserve.js';

const port = parentPort!;
const db = new Sqlite(workerData as string);
const reserve = new Reserve(`${workerData as string}${RESERVE_SUFFIX}`);
const prepared = new Map<string, Sqlite.Statement>();

/** Always `all`, with one array: `get` can give an earlier query's row, and a lone Buffer aborts the process. */
function query([sql, ...values]: Statement): unknown[] {
  if (!prepared.has(sql)) prepared.set(sql, db.prepare(sql));
  const bound = values.map((value) =>
    value instanceof Uint8Array ? Buffer.from(value.buffer, value.byteOffset, value.length) : value,
  );
  return prepared.get(sql)!.all(bound);
}

function inTransaction(work: () => unknown[]): unknown[] {
  db.exec('BEGIN');
  try {
    const rows = work();
    db.exec('COMMIT');
    return rows;
  } catch (error) {
    prepared.clear();
    // After a full disk, SQLite has rolled back by itself.
    if (db.inTransaction) db.exec('ROLLBACK');
    throw error;
  }
}

/** Runs `work` again with more and more of the reserve. */
function withReserve(work: () => unknown[]): unknown[] {
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!/^SQLITE_(FULL|IOERR)/.test((error as NodeJS.ErrnoException).code ?? '') || !reserve.release()) throw error;
      // If this succeeds, the log is written from its start again, and needs no more room.
      attempt(() => query(['PRAGMA wal_checkpoint(RESTART)']));
    }
  }
}

function open(): unknown[] {
  // The lock is held from here on and dies with the process, which keeps a second service out without going stale.
  db.exec('PRAGMA busy_timeout = 1000; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT');
  const [{ user_version: version }] = query(['PRAGMA user_version']) as [{ user_version: number }];
  if (version > MIGRATIONS.length) {
    throw new Error(`its format is version ${version}, and this release reads up to ${MIGRATIONS.length}: upgrade`);
  }
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON');
  db.exec('PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY');
  if (version === MIGRATIONS.length) return [];
  return inTransaction(() => {
    for (const step of MIGRATIONS.slice(version)) db.exec(step);
    db.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
    return [];
  });
}

function attempt(work: () => unknown[]): DatabaseReply {
  try {
    return { type: 'rows', rows: work() };
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    return { type: 'error', code, message };
  }
}

const opened = attempt(() => withReserve(open));
// Otherwise the folder may be another service's.
if (opened.type === 'rows') reserve.fill();
port.postMessage(opened);
port.on('message', (request: DatabaseRequest) => {
  if (request.type === 'close') {
    db.close();
    port.close();
    return;
  }
  const work = (): unknown[] => inTransaction(() => request.statements.map(query).at(-1) ?? []);
  const reply = attempt(request.type === 'removal' ? () => withReserve(work) : work);
  reserve.fill();
  port.postMessage(reply);
});
restWhenIdle(port);
