// Slow, plain ways to get the right answer, which share no code with the product.
import { isUtf8 } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RE2JS } from 're2js';
import { isGuessable, SECRET_KINDS } from '../../dist/src/worker/guessable.js';

/** re2js, a port of Go's engine. It agrees with RE2 on valid UTF-8. Returns undefined for a pattern that it rejects. */
export function re2jsMatcher({ regex, literal, caseInsensitive }) {
  let compiled;
  try {
    compiled = RE2JS.compile(regex ?? RE2JS.quote(literal), caseInsensitive ? RE2JS.CASE_INSENSITIVE : 0);
  } catch {
    return undefined;
  }
  return (bytes) => {
    const spans = [];
    for (const matcher = compiled.matcher(new Uint8Array(bytes)); matcher.find();) {
      if (matcher.end() > matcher.start()) spans.push([matcher.start(), matcher.end()]);
    }
    return spans;
  };
}

/** V8's backtracking engine over bytes, for what only hitstream has: `(?R)` and `wholeWord`. ASCII patterns only. */
export function backtrackingMatcher({ regex, literal, wholeWord, caseInsensitive }) {
  const meanings = {
    '\\A': '(?<![^])',
    '\\z': '(?![^])',
    '\\s': '[\\t\\n\\f\\r ]',
    '\\S': '[^\\t\\n\\f\\r ]',
    '[^': '[^',
    '^': '(?:(?<![^\\r\\n])(?<!\\r(?=\\n)))',
    $: '(?:(?![^\\r\\n])(?!(?<=\\r)\\n))',
    '.': '[^\\r\\n]',
    '(?mR)': '',
  };
  const source = literal ?? regex.replace(/\(\?mR\)|\\[AzsS]|\[\^|[$^.]/g, (token) => meanings[token]);
  const compiled = new RegExp(wholeWord ? `(?<!\\w)(?:${source})(?!\\w)` : source, caseInsensitive ? 'gi' : 'g');
  return (bytes) =>
    [...bytes.toString('latin1').matchAll(compiled)]
      .filter(([text]) => text !== '')
      .map(({ 0: text, index }) => [index, index + text.length]);
}

/** Runs RE2 itself. Returns the ids that it rejects, and a matcher for each other rule by the index of the input. */
export function askOracle(oracle, rules, inputs) {
  const folder = mkdtempSync(join(tmpdir(), 'hitstream-oracle-'));
  try {
    const flagsOf = (rule) => (rule.caseInsensitive ? 'i' : '') + (rule.bytes ? 'b' : '') + (rule.literal ? 'l' : '');
    const table = rules.map((rule) => `${rule.id}\t${flagsOf(rule) || '-'}\t${rule.regex ?? rule.literal}\n`);
    writeFileSync(join(folder, 'rules'), table.join(''));
    inputs.forEach((bytes, index) => writeFileSync(join(folder, String(index)), bytes));
    const command = `"$0" rules ${[...inputs.keys()].join(' ')} 2>&1`;
    const output = execFileSync('sh', ['-c', command, oracle], { cwd: folder, encoding: 'utf8', maxBuffer: Infinity });
    const rows = output.split('\n').map((line) => line.split('\t'));
    const rejected = new Set(rows.filter(([first]) => first === 'rejected').map(([, id]) => id));
    const spansOf = (rule, index) =>
      rows.filter((row) => row[0] === String(index) && row[1] === rule.id).map((row) => row.slice(2).map(Number));
    return (rule) => (rejected.has(rule.id) ? undefined : (_, index) => spansOf(rule, index));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function charLength(bytes, at, end) {
  if (bytes[at] < 0x80) return 1;
  return [2, 3, 4].find((length) => at + length <= end && isUtf8(bytes.subarray(at, at + length))) ?? 1;
}

/** The line and column of every offset. An offset inside a character is past it. */
function positionsIn(bytes) {
  const positions = [[1, 1]];
  for (let at = 0, length; at < bytes.length; at += length) {
    length = charLength(bytes, at, bytes.length);
    const [line, column] = positions[at];
    const isMark = at === 0 && bytes.toString('hex', 0, 3) === 'efbbbf';
    for (let i = 0; i < length; i++)
      positions.push(bytes[at] === 10 ? [line + 1, 1] : [line, column + (isMark ? 0 : 1)]);
  }
  return positions;
}

function previewOf(secret) {
  const ends = [0];
  while (ends.at(-1) < secret.length) ends.push(ends.at(-1) + charLength(secret, ends.at(-1), secret.length));
  return secret.toString('utf8', 0, ends[Math.min(4, Math.floor((ends.length - 1) / 4))]);
}

/** The fingerprint, and the id if there is one. */
function identityOf(ruleId, input, secret, { line, column }) {
  const prefix = `${ruleId}\0${input}\0`;
  const hashOf = (before, bytes) => createHash('sha256').update(before).update(bytes).digest('hex').slice(0, 32);
  if (!isGuessable(SECRET_KINDS.other, secret, 0, Math.min(secret.length, 2048)))
    return { fingerprint: hashOf(prefix, secret), secretId: hashOf('secretId\0', secret) };
  if (secret.length === 0 || secret.toString().toLowerCase() === ruleId.toLowerCase())
    return { fingerprint: hashOf(prefix, secret) };
  const seed = hashOf(prefix, '');
  let mixed = parseInt(seed.slice(8, 16), 16);
  for (const value of [secret.length, 0, ...Buffer.from(JSON.stringify(previewOf(secret)))]) {
    mixed = Math.imul(mixed ^ value, 0x9e3779b1);
    mixed ^= mixed >>> 15;
  }
  const words = [mixed >>> 0, line, column].map((word) => word.toString(16).padStart(8, '0'));
  return { fingerprint: seed.slice(0, 8) + words.join('') };
}

/** Null if it is too long to be given whole. */
function lineTextOf(bytes, start, end) {
  const from = bytes.subarray(0, start).lastIndexOf(10) + 1;
  const feed = bytes.indexOf(10, end - 1);
  const to = feed < 0 ? bytes.length : feed;
  if (to - from >= 4096) return null;
  return bytes.toString('utf8', from, to > end && bytes[to - 1] === 13 ? to - 1 : to);
}

/** The hits of a scan with `reveal`, in the order of a JSON answer. */
export function expectedHits(rules, inputs, matcherFor) {
  const matchers = rules.map(matcherFor);
  return inputs.flatMap((bytes, inputIndex) => {
    const input = `input-${inputIndex}`;
    const positions = positionsIn(bytes);
    const hits = rules.flatMap(({ id: ruleId }, i) =>
      matchers[i](bytes, inputIndex).map(([start, end]) => {
        const secret = bytes.subarray(start, end);
        const [[line, column], [endLine, endColumn]] = [positions[start], positions[end]];
        const place = { start, end, line, column, endLine, endColumn };
        return {
          ruleId,
          input,
          inputIndex,
          ...place,
          ...identityOf(ruleId, input, secret, place),
          preview: previewOf(secret),
          text: secret.toString(),
          lineText: lineTextOf(bytes, start, end),
        };
      }),
    );
    return hits.sort((a, b) => a.start - b.start || (a.ruleId < b.ruleId ? -1 : 1));
  });
}
