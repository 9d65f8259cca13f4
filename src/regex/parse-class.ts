/** Parses what stands for one character: an escape, a named class or a bracketed class. */
import { withAllCases } from './fold.js';
import { PERL_CLASSES, POSIX_CLASSES, unicodeClass } from './named-classes.js';
import type { PatternReader } from './pattern-reader.js';
import { complement, MAX_CODE_POINT, normalize, union, type Ranges } from './ranges.js';

const CONTROL_ESCAPES = new Map(Object.entries({ a: 7, f: 12, n: 10, r: 13, t: 9, v: 11 }));
const OCTAL_DIGIT = /[0-7]/;
const HEX_DIGIT = /[0-9a-fA-F]/;

/** Reads one character, plain or escaped, and returns its code point. */
export function parseChar(reader: PatternReader): number {
  const start = reader.position;
  if (!reader.eat('\\')) return reader.next().codePointAt(0)!;
  if (reader.atEnd) throw reader.error('trailing backslash', start);
  const point = parseEscape(reader, start);
  if (point > (reader.isBytes ? 0xff : MAX_CODE_POINT)) {
    throw reader.error(`${reader.quote(start)} is above the highest ${reader.isBytes ? 'byte' : 'code point'}`, start);
  }
  return point;
}

function parseEscape(reader: PatternReader, start: number): number {
  const char = reader.next();
  if (char === '0' || (OCTAL_DIGIT.test(char) && OCTAL_DIGIT.test(reader.peek()))) {
    return parseInt(char + reader.takeWhile(OCTAL_DIGIT, 2), 8);
  }
  if (/[1-9]/.test(char)) throw reader.error(`backreferences such as ${reader.quote(start)} are not supported`, start);
  if (char === 'x') {
    const isBraced = reader.eat('{');
    const digits = reader.takeWhile(HEX_DIGIT, isBraced ? Infinity : 2);
    if (isBraced ? digits !== '' && reader.eat('}') : digits.length === 2) return parseInt(digits, 16);
    throw reader.error('invalid escape sequence: `\\x` takes two hex digits, or any number in braces', start);
  }
  const point = char.codePointAt(0)!;
  if (point < 0x80 && !/[a-zA-Z]/.test(char)) return point;
  const control = CONTROL_ESCAPES.get(char);
  if (control === undefined) throw reader.error(`invalid escape sequence ${reader.quote(start)}`, start);
  return control;
}

/** Reads `\d`, `\PL`, `\p{Greek}` or the like, if one comes next. */
export function parseClassEscape(reader: PatternReader, ignoreCase: boolean): Ranges | undefined {
  const start = reader.position;
  const letter = reader.peek(1);
  if (reader.peek() !== '\\' || !/[dswpDSWP]/.test(letter)) return undefined;
  reader.position += 2;
  const isNegated = letter < 'a';
  const perlClass = PERL_CLASSES.get(letter.toLowerCase());
  if (perlClass) return variantOf(perlClass, ignoreCase, isNegated);

  const name = reader.eat('{') ? reader.takeUntil('}') : reader.next();
  if (name === undefined) throw reader.error('missing closing `}` after a Unicode class name', start);
  const hasCaret = name.startsWith('^');
  const ranges = unicodeClass(hasCaret ? name.slice(1) : name);
  if (!ranges) throw reader.error(`unknown Unicode class ${reader.quote(start)}`, start);
  return variantOf(ranges, ignoreCase, isNegated !== hasCaret);
}

/** Reads a class from its `[` to its `]`. */
export function parseBracketClass(reader: PatternReader, ignoreCase: boolean): Ranges {
  const start = reader.position++;
  const isNegated = reader.eat('^');
  const named = new Set<Ranges>();
  const bounds: number[] = [];
  // The first item may be `]` itself.
  do {
    if (reader.atEnd) throw reader.error('missing closing `]`', start);
    const namedClass = parsePosixClass(reader, ignoreCase) ?? parseClassEscape(reader, ignoreCase);
    if (namedClass) named.add(namedClass);
    else bounds.push(...parseRange(reader));
  } while (!reader.eat(']'));
  const listed = normalize(bounds);
  const ranges = union([...named, ignoreCase ? withAllCases(listed) : listed]);
  return isNegated ? complement(ranges) : ranges;
}

function parseRange(reader: PatternReader): [number, number] {
  const start = reader.position;
  const low = parseChar(reader);
  if (reader.peek(1) === ']' || reader.peek(1) === '' || !reader.eat('-')) return [low, low];
  const high = parseChar(reader);
  if (high < low) throw reader.error(`invalid class range ${reader.quote(start)}: its end is before its start`, start);
  return [low, high];
}

function parsePosixClass(reader: PatternReader, ignoreCase: boolean): Ranges | undefined {
  const start = reader.position;
  const name = reader.eat('[:') ? reader.takeUntil(':]') : undefined;
  if (name === undefined) {
    reader.position = start;
    return undefined;
  }
  const isNegated = name.startsWith('^');
  const ranges = POSIX_CLASSES.get(isNegated ? name.slice(1) : name);
  if (!ranges) throw reader.error(`unknown POSIX class ${reader.quote(start)}`, start);
  return variantOf(ranges, ignoreCase, isNegated);
}

const variants = new Map<Ranges, Ranges[]>();

/** Cases are added before negating, so `(?i)\W` matches no case of a word character. Cached: classes can be large. */
function variantOf(named: Ranges, ignoreCase: boolean, isNegated: boolean): Ranges {
  let known = variants.get(named);
  if (!known) {
    known = [named, withAllCases(named)].flatMap((ranges) => [ranges, complement(ranges)]);
    variants.set(named, known);
  }
  return known[2 * Number(ignoreCase) + Number(isNegated)]!;
}
