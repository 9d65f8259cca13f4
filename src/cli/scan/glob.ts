/** The globs of `--exclude`, read as in `.gitignore`, with `{a,b}` as well. Libraries would hand them to `RegExp`. */

/** A character, a class, `?`, `*`, or a character that a backslash has made plain. */
const TOKEN = /\[[!^]?\]?[^\]]*\]|\\?./gsu;

/** Whether a glob matches a name, or a folder that the name lies in. */
export function globMatcher(globs: readonly string[]): (name: string, isFolder: boolean) => boolean {
  const patterns = globs.flatMap(expandBraces).flatMap((glob) => {
    const segments = glob.split('/').filter((segment) => segment !== '' && segment !== '.');
    if (segments.length === 0) return [];
    const isAnchored = /\/./s.test(glob);
    const needsFolder = /\/(\*\*)?$/.test(glob);
    const whole = [...(isAnchored ? [] : ['**']), ...segments, ...(needsFolder ? ['*'] : []), '**'];
    return [whole.map((segment) => (segment === '**' ? undefined : segment.match(TOKEN)!))];
  });
  return (name, isFolder) => {
    if (patterns.length === 0) return false;
    const segments = name.split('/').map((segment) => Array.from(segment));
    // Only a star matches this empty segment, which stands for the folder's content.
    if (isFolder) segments.push([]);
    return patterns.some((pattern) =>
      matches(pattern, segments, undefined, (tokens, chars) => matches(tokens!, chars, '*', takes)),
    );
  };
}

export function expandBraces(glob: string): string[] {
  const innermost = /(?<!\\)\{([^{}]*,[^{}]*)\}/.exec(glob);
  if (!innermost) return [glob];
  const [before, after] = [glob.slice(0, innermost.index), glob.slice(innermost.index + innermost[0].length)];
  return innermost[1]!.split(',').flatMap((choice) => expandBraces(before + choice + after));
}

/** `star` takes any number of items. Only the latest star need ever take more, so the time is at most quadratic. */
function matches<P, T>(
  pattern: readonly P[],
  items: readonly T[],
  star: P,
  fits: (part: P, item: T) => boolean,
): boolean {
  let part = 0;
  let afterStar = -1;
  let starEnd = 0;
  for (let item = 0; item < items.length;) {
    if (part < pattern.length && pattern[part] === star) [afterStar, starEnd] = [++part, item];
    else if (part < pattern.length && fits(pattern[part]!, items[item]!)) [part, item] = [part + 1, item + 1];
    else if (afterStar >= 0) [part, item] = [afterStar, ++starEnd];
    else return false;
  }
  return pattern.slice(part).every((rest) => rest === star);
}

function takes(token: string, char: string): boolean {
  if (token === '?') return true;
  if (!token.startsWith('[') || token.length === 1) return token.replace(/^\\(?=.)/s, '') === char;
  const isNegated = '!^'.includes(token[1]!);
  const ranges = [...token.slice(isNegated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, first, last = first]) => char >= first! && char <= last!) !== isNegated;
}
