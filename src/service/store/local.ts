/** The store of one service: a folder with a SQLite database and files. */
import { chmod, mkdir, mkdtemp, readdir, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { asError } from '../../base/errors.js';
import { Database } from './database.js';
import { FILE_MODE, FOLDER_MODE, syncFolder } from './disk.js';
import { LocalAdditions } from './local-additions.js';
import { LocalDatasets } from './local-datasets.js';
import { LocalJobs } from './local-jobs.js';
import { LocalRuleSets } from './local-rule-sets.js';
import { RESERVE_SUFFIX } from './reserve.js';

const DATABASE = 'hitstream.db';
const JOBS = 'jobs';
const DATASETS = 'datasets';
const COMPILED = 'compiled';

export interface Store {
  readonly folder: string;
  /** The real paths of its files and folders on this machine. */
  readonly localPaths: readonly string[];
  /** Where compiled sets are kept, if anything outlasts the process. */
  readonly cacheDir: string | undefined;
  readonly ruleSets: LocalRuleSets;
  readonly datasets: LocalDatasets;
  readonly additions: LocalAdditions;
  readonly jobs: LocalJobs;
  close(): Promise<void>;
}

/** Without `dataDir`, it uses a folder of its own, which `close` removes. */
export async function openLocalStore(dataDir: string | undefined): Promise<Store> {
  let temporary: string | undefined;
  let db: Database | undefined;
  const close = async (): Promise<void> => {
    await db?.close();
    if (temporary) await rm(temporary, { recursive: true, force: true });
  };
  try {
    const folder = await prepare(dataDir ?? (temporary = await mkdtemp(join(tmpdir(), 'hitstream-data-'))));
    db = await Database.open(join(folder, DATABASE));
    const jobs = new LocalJobs(db, join(folder, JOBS));
    await jobs.tidy();
    const datasets = new LocalDatasets(db, join(folder, DATASETS));
    await datasets.tidy();
    const names = [
      JOBS,
      DATASETS,
      COMPILED,
      ...['', '-wal', '-shm', '-journal', RESERVE_SUFFIX].map((suffix) => DATABASE + suffix),
    ];
    const cacheDir = temporary ? undefined : join(folder, COMPILED);
    return {
      folder,
      ruleSets: new LocalRuleSets(db),
      datasets,
      additions: new LocalAdditions(db),
      jobs,
      cacheDir,
      localPaths: names.map((name) => join(folder, name)),
      close,
    };
  } catch (error) {
    await close();
    const place = dataDir === undefined ? 'The temporary data folder' : `The data folder ${dataDir}`;
    const other = dataDir === undefined ? '' : ', or keep nothing with --no-data-dir';
    const detail = `${asError(error).message}. Name another with --data-dir${other}.`;
    throw new Error(`${place} cannot be used: ${detail}`, { cause: error });
  }
}

async function prepare(folder: string): Promise<string> {
  for (const name of [JOBS, DATASETS]) await mkdir(join(folder, name), { recursive: true, mode: FOLDER_MODE });
  // A folder with other things in it keeps its mode, and so does a volume that another user owns. All of ours
  // inside it is private regardless.
  if ((await readdir(folder)).every((name) => [JOBS, DATASETS, COMPILED].includes(name) || name.startsWith(DATABASE))) {
    await chmod(folder, FOLDER_MODE).catch(() => undefined);
  }
  // SQLite would make it readable by all, and gives its other files the same mode.
  await writeFile(join(folder, DATABASE), '', { flag: 'wx', mode: FILE_MODE }).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  });
  await syncFolder(folder);
  return realpath(folder);
}
