/** The folders that callers may read. Paths are Latin-1 strings of their bytes, so any name works. */
import { readlink, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ServiceError } from '../../base/errors.js';
import { withSeparator } from '../folders/children.js';
import { gathered } from '../looks.js';

/** As many as Linux follows. */
const MAX_LINKS = 40;

const bytesOf = (path: string): Buffer => Buffer.from(path, 'latin1');

const fromText = (text: string): string => Buffer.from(text).toString('latin1');

export const realPathOf = (path: string): Promise<string> => realpath(bytesOf(path), 'latin1');
const realPathIfAny = gathered('realPath', (path) => realPathOf(path).catch(() => undefined));

export class Roots {
  private readonly hidden = new Set<string>();

  private constructor(private readonly roots: readonly string[]) {}

  static async open(directories: readonly string[]): Promise<Roots> {
    const roots: string[] = [];
    for (const directory of directories) {
      const stats = await stat(directory).catch(() => undefined);
      if (!stats?.isDirectory()) throw new Error(`--root ${directory} is not a folder`);
      roots.push(await realPathOf(fromText(directory)));
    }
    return new Roots(roots);
  }

  /** Keeps the service's own files out of reach: they hold other callers' content, and reading one can drop its lock. */
  hide(realPaths: readonly string[]): void {
    for (const path of realPaths) this.hidden.add(fromText(path));
  }

  get hiddenPaths(): string[] {
    return [...this.hidden];
  }

  contains(realPath: string): boolean {
    const isWithin = (top: string): boolean => realPath === top || realPath.startsWith(withSeparator(top));
    return this.roots.some(isWithin) && ![...this.hidden].some(isWithin);
  }

  /**
   * Where a caller's path leads, which need not exist. A relative one is tried under each root, then under the
   * working directory. The refusal is the same whether or not something exists outside the roots.
   */
  async locate(given: string): Promise<string> {
    if (this.roots.length === 0) {
      throw new ServiceError('path_forbidden', 'The service was started without --root, so it reads no files.');
    }
    const bases = isAbsolute(given) ? [sep] : [...this.roots, fromText(process.cwd())];
    const paths = await Promise.all(bases.map((base) => this.withoutDots(base, fromText(given))));
    const places = await Promise.all([...new Set(paths)].map((path) => followLinks(path)));
    const allowed = places.filter(({ path }) => this.contains(path));
    const isRefused = allowed.length === 0 || (!this.contains(places[0]!.path) && !allowed.some((at) => at.exists));
    if (isRefused) throw new ServiceError('path_forbidden', `${JSON.stringify(given)} is not under a --root.`);
    return (allowed.find((place) => place.exists) ?? allowed[0]!).path;
  }

  /** `..` after a link leads above the link's target. Outside the roots it is only text, and so tells nothing. */
  private async withoutDots(base: string, given: string): Promise<string> {
    const [first = '', ...rest] = given.split(/(?<=^|\/)\.\.(?=\/|$)/);
    let path = resolve(base, first);
    for (const part of rest) {
      if (this.contains(path)) path = (await realPathIfAny(path)) ?? path;
      path = resolve(path, `..${part}`);
    }
    return path;
  }
}

/** Also through broken links, or the answer would tell whether the target of a link to the outside exists. */
async function followLinks(path: string, linksLeft = MAX_LINKS): Promise<{ path: string; exists: boolean }> {
  for (let existing = path; ; existing = dirname(existing)) {
    const real = await realPathIfAny(existing);
    if (real === undefined) continue;
    if (existing === path) return { path: real, exists: true };
    const [next = '', ...rest] = relative(existing, path).split(sep);
    const target = await readlink(bytesOf(join(real, next)), 'latin1').catch(() => undefined);
    if (target === undefined || linksLeft === 0) return { path: join(real, next, ...rest), exists: false };
    const { path: end } = await followLinks(resolve(real, target), linksLeft - 1);
    return { path: join(end, ...rest), exists: false };
  }
}
