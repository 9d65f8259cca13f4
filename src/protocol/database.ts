/** The messages to and from the thread that owns the SQLite connection. */

/** No booleans: binding one aborts the process. */
type Value = string | number | Uint8Array | null;
export type Statement = readonly [sql: string, ...values: Value[]];

export type DatabaseRequest =
  /** A `removal` may use the disk's reserve. */
  { readonly type: 'transaction' | 'removal'; readonly statements: readonly Statement[] } | { readonly type: 'close' };

/** Replies come in the order of the transactions, after one for the opening. */
export type DatabaseReply =
  | { readonly type: 'rows'; readonly rows: unknown[] }
  | { readonly type: 'error'; readonly code: string; readonly message: string };
