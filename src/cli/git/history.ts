/** Adds to the hits of `--git` who wrote them and when, and whether their secrets are still in `HEAD`. */
import type { Hit } from '../../protocol/hit.js';
import type { ScanFlags } from '../scan/flags.js';
import { findInHead } from './head.js';
import { GitProcess } from './process.js';

const MAX_HELD_HITS = 100_000;
const LEAST_WAIT_MS = 5000;
/** So searching `HEAD` takes at most a tenth of a long scan. */
const WAIT_PER_SEARCH_MS = 10;

/** One search of `HEAD` answers for any number of secrets, so hits are gathered for a while. */
export class History {
  private readonly held: Hit[] = [];
  private readonly inHead = new Map<string, boolean | undefined>();
  private dueAt = performance.now() + LEAST_WAIT_MS;

  constructor(
    private readonly root: string,
    private readonly flags: ScanFlags,
    private readonly signal: AbortSignal,
  ) {}

  /** Gives the hits that are done. */
  async add(hits: readonly Hit[]): Promise<Hit[]> {
    for (const hit of hits) this.held.push(hit);
    return this.held.length >= MAX_HELD_HITS || performance.now() >= this.dueAt ? this.flush() : [];
  }

  /** After a failure, they are still to be reported as they are. */
  take(): Hit[] {
    return this.held.splice(0);
  }

  async flush(): Promise<Hit[]> {
    const { root, inHead, held } = this;
    if (held.length === 0) return [];
    const start = performance.now();
    if (inHead.size > MAX_HELD_HITS) inHead.clear();
    const secrets = [...new Set(held.flatMap(({ secretText }) => secretText ?? []))].filter((one) => !inHead.has(one));
    const answers = await findInHead(root, secrets, this.flags, this.signal);
    for (const [i, secret] of secrets.entries()) inHead.set(secret, answers[i]);
    const authorships = await authorshipsOf(root, new Set(held.map(({ commit = '' }) => commit)));
    for (const hit of held)
      Object.assign(hit, authorships.get(hit.commit ?? ''), { inHead: inHead.get(hit.secretText ?? '') });
    this.dueAt = performance.now() + Math.max(LEAST_WAIT_MS, WAIT_PER_SEARCH_MS * (performance.now() - start));
    return this.take();
  }
}

async function authorshipsOf(root: string, commits: Set<string>): Promise<Map<string, Pick<Hit, 'author' | 'date'>>> {
  // A hit outside of any commit has none, or whatever `--commit` says.
  const ids = [...commits].filter((commit) => /^[0-9a-f]{40,64}$/.test(commit));
  const list = [
    'rev-list',
    '--no-walk',
    '--ignore-missing',
    '--stdin',
    '--encoding=UTF-8',
    '--format=%H %at %an <%ae>',
  ];
  const lines = ids.length > 0 ? await GitProcess.output(root, list, `${ids.join('\n')}\n`) : [];
  const found = new Map<string, Pick<Hit, 'author' | 'date'>>();
  for (const line of lines) {
    const [, commit, seconds, author = ''] = /^([0-9a-f]+) (\d*) (.*)/s.exec(line) ?? [];
    const date = new Date(1000 * Number(seconds));
    const isValid = seconds !== '' && !Number.isNaN(date.getTime());
    if (commit) found.set(commit, { author, ...(isValid && { date: date.toISOString().replace('.000', '') }) });
  }
  return found;
}
