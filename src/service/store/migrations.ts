/**
 * The steps that build the data folder's database. Its `user_version` counts those that it has had, and is the version
 * of the whole folder's format. A released step is never edited: add another.
 */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE sources (key TEXT PRIMARY KEY, settings TEXT NOT NULL, rule_count INTEGER NOT NULL, body BLOB NOT NULL);
   CREATE TABLE rule_sets (name TEXT PRIMARY KEY, source TEXT NOT NULL REFERENCES sources, info TEXT NOT NULL);
   CREATE TABLE jobs (
     number INTEGER PRIMARY KEY,
     id TEXT NOT NULL UNIQUE,
     heading TEXT, -- null until the job is accepted
     progress TEXT,
     ended_at INTEGER,
     summary TEXT
   );
   CREATE INDEX jobs_by_end ON jobs (ended_at);
   -- What a job needs only until it ends.
   CREATE TABLE specs (
     job TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
     source TEXT NOT NULL REFERENCES sources,
     spec TEXT
   );
   CREATE TABLE checkpoints (job TEXT PRIMARY KEY REFERENCES specs ON DELETE CASCADE, checkpoint TEXT NOT NULL);
   -- One row a commit: the events up to seq fill the job's log up to log_bytes, and cover its inputs up to a place.
   CREATE TABLE commits (
     job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
     input INTEGER NOT NULL,
     position INTEGER NOT NULL,
     seq INTEGER NOT NULL,
     log_bytes INTEGER NOT NULL,
     PRIMARY KEY (job, input, position)
   ) WITHOUT ROWID;`,
  // Jobs accepted before inputs were decoded go on as they began: their committed hits are those of the raw bytes.
  `UPDATE specs SET spec = json_set(spec, '$.options.decode', json('[]')) WHERE spec IS NOT NULL;
   UPDATE checkpoints SET checkpoint = json_set(checkpoint, '$.place.ordinal', checkpoint -> '$.settled.inputs');`,
  `CREATE TABLE datasets (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, counts TEXT);
   -- One row a request: the parts that it brought, and how many the dataset had before them.
   CREATE TABLE dataset_parts (
     dataset TEXT NOT NULL REFERENCES datasets ON DELETE CASCADE,
     first INTEGER NOT NULL,
     parts TEXT NOT NULL
   );
   CREATE INDEX parts_by_dataset ON dataset_parts (dataset, first);`,
  // Earlier jobs have no owner. The version also keeps out releases that would show every job to every key.
  `CREATE INDEX jobs_by_owner ON jobs (heading ->> 'owner', number);`,
  // Earlier checkpoints are read as they are. The version keeps out releases that cannot resume within an input.
  `-- One row a part. One that is removed stays, with the number of that removal, while a job may need it.
   CREATE TABLE parts (
     dataset TEXT NOT NULL REFERENCES datasets ON DELETE CASCADE,
     place INTEGER NOT NULL,
     part TEXT NOT NULL,
     removed_in INTEGER,
     PRIMARY KEY (dataset, place)
   ) WITHOUT ROWID;
   INSERT INTO parts (dataset, place, part)
     SELECT dataset, first + key, json_set(value, '$.addedAt', 1000 * unixepoch())
     FROM dataset_parts, json_each(dataset_parts.parts);
   DROP TABLE dataset_parts;
   ALTER TABLE datasets ADD part_count INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE datasets ADD removals INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE datasets ADD max_age TEXT;
   UPDATE datasets SET part_count = (SELECT count(*) FROM parts WHERE dataset = id);
   CREATE UNIQUE INDEX jobs_by_receipt ON jobs (heading ->> '$.receipt.key');
   -- One row for each addition to a dataset that came with an Idempotency-Key.
   CREATE TABLE additions (
     key TEXT PRIMARY KEY,
     digest TEXT NOT NULL,
     dataset TEXT REFERENCES datasets ON DELETE SET NULL,
     added_at INTEGER NOT NULL,
     outcome TEXT NOT NULL, -- what is known as the parts are stored
     answer TEXT
   );
   CREATE INDEX additions_by_dataset ON additions (dataset);
   CREATE INDEX additions_by_time ON additions (added_at);
   CREATE TRIGGER dataset_retired AFTER UPDATE OF name ON datasets BEGIN
     UPDATE additions SET dataset = NULL WHERE dataset = new.id;
   END;`,
];
