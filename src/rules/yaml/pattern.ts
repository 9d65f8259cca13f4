/** A pattern of Nosey Parker, Titus or Kingfisher, rewritten in RE2's syntax. */

export interface Capture {
  readonly index: number;
  readonly name: string | undefined;
  readonly isNested: boolean;
}

export interface Rewritten {
  readonly regex: string;
  readonly captures: Capture[];
}

const MAX_COUNT = 1000;
/** Each further thousand adds a copy of what is repeated. */
const MAX_SPLIT_COUNT = 20_000;

const ESCAPE = String.raw`\\Q[^]*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\x[\da-fA-F]{2}|\\[pP]?[^]`;
// eslint-disable-next-line no-restricted-globals -- it is joined from fixed parts
const TOKEN = new RegExp(
  [
    String.raw`(?<remark>\(\?#[^)]*\))`,
    String.raw`\(\?(?<on>[a-zA-Z]*)(?:-(?<off>[a-zA-Z]+))?(?<closer>[:)])`,
    String.raw`(?<opener>\((?:\?P?<(?<name>\w+)>)?)`,
    String.raw`\{\s*(?<least>\d+)\s*(?<comma>,\s*(?<most>\d*)\s*)?\}(?<lazy>\??)`,
    String.raw`\[\^?\]?(?:\[:\^?[a-z]+:\]|\\[^]|[^\]\\])*\]|${ESCAPE}|[^]`,
  ].join('|'),
  'uy',
);

/** Leaves out comments and, under `(?x)`, white space. What it does not know stays, for the parser to refuse. */
export function rewritePattern(pattern: string): Rewritten {
  const parts: string[] = [];
  const captures: Capture[] = [];
  const open: { wasFree: boolean; isCapture: boolean; firstPart: number }[] = [];
  let isFree = false;
  let lastItem = 0;
  for (let at = 0; at < pattern.length;) {
    TOKEN.lastIndex = at;
    const { 0: token, groups = {} } = TOKEN.exec(pattern)!;
    const {
      remark,
      on = '',
      off = '',
      closer,
      opener,
      name,
      least,
      comma,
      most,
      lazy = '',
    } = groups as Partial<typeof groups>;
    at += token.length;
    if (remark || (isFree && /^\s$/.test(token))) continue;
    if (isFree && token === '#') {
      at = pattern.indexOf('\n', at) + 1 || pattern.length;
    } else if (closer) {
      if (closer === ':') open.push({ wasFree: isFree, isCapture: false, firstPart: parts.length });
      isFree = on.includes('x') || (isFree && !off.includes('x'));
      // Those tools read bytes unless `u` is set. Here text is always UTF-8.
      const flags = `${on}-${off}`.replace(/[xu]/g, '').replace(/-$/, '');
      if (flags || closer === ':') parts.push(`(?${flags}${closer}`);
    } else if (opener) {
      captures.push({ index: captures.length + 1, name, isNested: open.some(({ isCapture }) => isCapture) });
      open.push({ wasFree: isFree, isCapture: true, firstPart: parts.length });
      parts.push(token);
    } else if (least) {
      const max = comma ? Number(most || Infinity) : Number(least);
      const item = parts.slice(lastItem).join('');
      parts.push(countsOf(item, Number(least), max, lazy) ?? token.replace(/\s/g, ''));
    } else {
      const group = token === ')' ? open.pop() : undefined;
      isFree = group?.wasFree ?? isFree;
      lastItem = group?.firstPart ?? parts.length;
      parts.push(token.replace(/\\([^])/g, (escape, char: string) => (/\s/.test(char) ? char : escape)));
    }
  }
  return { regex: parts.join(''), captures };
}

/** What follows `item` in place of a count above RE2's limit: `a{5,1024}` becomes `a{5,1000}a{0,24}`. */
function countsOf(item: string, min: number, max: number, lazy: string): string | undefined {
  const count = max === Infinity ? min : max;
  if (
    count <= MAX_COUNT ||
    count > MAX_SPLIT_COUNT ||
    min > max ||
    /(?<!\\)\((?!\?:)/.test(item.replace(/^\[.*\]$/s, ''))
  )
    return undefined;
  const counts: string[] = [];
  for (let done = 0; done < count; done += MAX_COUNT) {
    const most = Math.min(MAX_COUNT, count - done);
    const isEndless = max === Infinity && done + most === count;
    counts.push(`{${Math.max(0, Math.min(most, min - done))},${isEndless ? '' : most}}${lazy}`);
  }
  return counts.join(item);
}
