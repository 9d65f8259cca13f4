/**
 * The patterns of `--exclude`. They start at different folders, yet a `!` must be able to undo any before it. So they
 * are rewritten to start at the root of the file system, and matched against whole paths.
 */
import { posix } from 'node:path';
import { expand } from 'brace-expansion';
import ignore from 'ignore';
import { nameOf, type Place } from './place.js';

const MAX_EXPANSIONS = 1000;
/** `ignore` backtracks over each, so the time is the path's depth to the power of their number. */
const MAX_GLOBSTARS = 3;

const startsWithDots = (path: string): boolean => /^\.\.?(\/|$)/.test(path);
const escape = (path: string): string => path.replace(/[\\*?[ ]/g, '\\$&');

export function matcherOf(
  globs: readonly string[],
  place: Place,
  paths: readonly string[],
): (name: string, isFolder: boolean) => boolean {
  const patterns = globs.flatMap(expandBraces);
  if (patterns.length === 0) return () => false;
  const pathOf = (name: string): string => posix.join(place.base, name);
  const here = pathOf(nameOf(place, '.'));
  const outside = paths.map((path) => nameOf(place, path)).filter(startsWithDots);
  const rules = new Map<string, ignore.Ignore>();
  let last: { top: string; folder: string; matcher: ignore.Ignore } | undefined;
  return (name, isFolder) => {
    // The folders on the way to an outside path are no part of the scan, so their names must not leave it out.
    const scanned = startsWithDots(name) ? outside.find((path) => `${name}/`.startsWith(`${path}/`)) : undefined;
    const [path, folder] = [pathOf(name), posix.dirname(name)];
    const top = scanned === name && !isFolder ? posix.dirname(path) : pathOf(scanned ?? '');
    if (!rules.has(top))
      rules.set(top, ignore({ ignorecase: false }).add(patterns.flatMap((pattern) => fromRoot(pattern, top, here))));
    // A matcher remembers every path that it has seen, so each folder gets a copy of its own.
    if (last?.top !== top || last.folder !== folder) last = { top, folder, matcher: ignore().add(rules.get(top)!) };
    return path !== '/' && last.matcher.ignores(path.slice(1) + (isFolder ? '/' : ''));
  };
}

function expandBraces(glob: string): string[] {
  // The expansion turns two backslashes into one, and `ignore` must still see both.
  const patterns = expand(glob.replaceAll('\\\\', '\\\\\\\\'), { max: MAX_EXPANSIONS + 1 });
  if (patterns.length > MAX_EXPANSIONS)
    throw new Error(`--exclude ${glob} stands for more than ${MAX_EXPANSIONS} patterns`);
  if (patterns.some((pattern) => pattern.split('/').filter((part) => /^!?\*{2,}$/.test(part)).length > MAX_GLOBSTARS))
    throw new Error(`--exclude ${glob} has ** more than ${MAX_GLOBSTARS} times`);
  return patterns;
}

/** A pattern with a slash inside starts at `top`, or with dots at `here`. Others match at any depth below `top`. */
function fromRoot(pattern: string, top: string, here: string): string[] {
  const sign = pattern.startsWith('!') ? '!' : '';
  const glob = pattern.slice(sign.length);
  // These name no file, and would otherwise leave out everything.
  if (/^[./ ]*$/.test(glob) && !glob.includes('..')) return [];
  const start = escape(startsWithDots(glob) ? here : top);
  return [sign + posix.join(start, startsWithDots(glob) || /\/./s.test(glob) ? '' : '**', glob)];
}
