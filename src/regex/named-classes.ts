/** The classes that a pattern can name: `\d`, `[:alpha:]` and `\p{Greek}`. */
import { MAX_CODE_POINT, rangesOf, union, type Ranges } from './ranges.js';
import { CATEGORIES, SCRIPTS } from './unicode-data.js';

const WORD = rangesOf('09AZ__az');

export const PERL_CLASSES: ReadonlyMap<string, Ranges> = new Map([
  ['d', rangesOf('09')],
  ['s', rangesOf('\t\n\f\r  ')],
  ['w', WORD],
]);

export const POSIX_CLASSES: ReadonlyMap<string, Ranges> = new Map([
  ['alnum', rangesOf('09AZaz')],
  ['alpha', rangesOf('AZaz')],
  ['ascii', rangesOf('\x00\x7f')],
  ['blank', rangesOf('\t\t  ')],
  ['cntrl', rangesOf('\x00\x1f\x7f\x7f')],
  ['digit', rangesOf('09')],
  ['graph', rangesOf('!~')],
  ['lower', rangesOf('az')],
  ['print', rangesOf(' ~')],
  ['punct', rangesOf('!/:@[`{~')],
  ['space', rangesOf('\t\r  ')],
  ['upper', rangesOf('AZ')],
  ['word', WORD],
  ['xdigit', rangesOf('09AFaf')],
]);

const decodedClasses = new Map<string, Ranges>([['Any', [0, MAX_CODE_POINT]]]);

/** A general category or a script, if `name` is one. */
export function unicodeClass(name: string): Ranges | undefined {
  if (!decodedClasses.has(name)) {
    const parts = [
      ...Object.entries(CATEGORIES).filter(([category]) => category === name || category[0] === name),
      ...Object.entries(SCRIPTS).filter(([script]) => script === name),
    ];
    if (parts.length > 0) decodedClasses.set(name, union(parts.map(([, gaps]) => decodeGaps(gaps))));
  }
  return decodedClasses.get(name);
}

function decodeGaps(gaps: string): Ranges {
  let bound = 0;
  return gaps.split(' ').map((gap) => (bound += parseInt(gap, 36)));
}
