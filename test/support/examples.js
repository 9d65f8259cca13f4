// Runs the shell examples of a Markdown page, and pairs each with the answer that the page shows for it.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';

const DOCUMENTED_URL = 'http://127.0.0.1:8080';
const SEPARATOR = '-- next example --';

export const readPage = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

/** `shown` has the values of a `json` or `jsonl` block that follows, or the text of a `text` block. */
export function examplesIn(page) {
  const examples = [];
  for (const [, language, code] of page.matchAll(/^```(\w*)\n(.*?)^```$/gms)) {
    if (language === 'sh') examples.push({ code });
    else if (language === 'text') examples.at(-1).shown = code;
    else if (language === 'json') examples.at(-1).shown = [JSON.parse(code)];
    else if (language === 'jsonl') examples.at(-1).shown = valuesIn(code);
    else throw new Error(`a block of "${language}" would not be checked`);
  }
  return examples;
}

export function valuesIn(lines) {
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** In one shell, since later examples use the variables of earlier ones. Gives each one's output, and throws if any fails. */
export async function runExamples(examples, url, options) {
  const script = examples.map(({ code }) => code.replaceAll(DOCUMENTED_URL, url)).join(`echo '${SEPARATOR}'\n`);
  const { stdout } = await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], options);
  return stdout.split(`${SEPARATOR}\n`);
}

/** `actual` without the fields that `shown` leaves out. A list keeps all its items, so that one too many shows. */
export function shortenedLike(shown, actual) {
  if (Array.isArray(shown) && Array.isArray(actual)) return actual.map((item, i) => shortenedLike(shown[i], item));
  if (shown?.constructor !== Object || actual?.constructor !== Object) return actual;
  return Object.fromEntries(Object.keys(shown).map((key) => [key, shortenedLike(shown[key], actual[key])]));
}
