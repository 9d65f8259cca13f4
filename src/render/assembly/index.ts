// Writes rows of a hit table as JSON. `../hit-json.ts` lays out what it reads. Each `put` returns where it ended, and
// may read and write up to 32 bytes further.
import {
  COLUMNS,
  END_COLUMNS,
  END_LINES,
  FINGERPRINT_LENGTH,
  FLAGS,
  HAS_SECRET,
  HIT_END,
  HIT_START,
  JSON_END,
  LINES,
  OF_PLACE,
  OF_PLACE_WITH_HASH,
  SECRET_END,
  SECRET_START,
  STEM_LENGTH,
  TEXT_END,
} from './layout';

/** The memory from here on is the caller's. */
export function firstFree(): usize {
  return (__heap_base + 15) & ~15;
}

/**
 * `form` has `numbered + 2` texts, each after its length as a u32. The first are each followed by the hit's `seq`, the
 * next leads up to its start, and the last ends it. `cells` has `count` rows of `width` floats, and `text` their text,
 * which begins at `textStart` in the table. Returns the end of what it wrote at `out`.
 */
export function writeRows(
  out: usize,
  form: usize,
  numbered: u32,
  cells: usize,
  count: u32,
  width: u32,
  text: usize,
  textStart: u32,
  firstSeq: f64,
  baseLines: f64,
  baseColumns: f64,
): usize {
  const origin = text - textStart;
  let at = out;
  for (let i: u32 = 0; i < count; i++, cells += 8 * width) {
    let part = form;
    for (let n: u32 = 0; n < numbered; n++, part = after(part)) at = putNumber(putPart(at, part), i64(firstSeq) + i);
    at = putNumber(putPart(at, part), cell(cells, HIT_START));
    at = putField(at, ',"end":', cell(cells, HIT_END));
    const lines = cell(cells, LINES);
    const line = i64(baseLines) + lines + 1;
    const column = (lines > 0 ? 0 : i64(baseColumns)) + cell(cells, COLUMNS) + 1;
    at = putField(putField(at, ',"line":', line), ',"column":', column);
    const endLines = cell(cells, END_LINES);
    at = putField(at, ',"endLine":', i64(baseLines) + endLines + 1);
    at = putField(at, ',"endColumn":', (endLines > 0 ? 0 : i64(baseColumns)) + cell(cells, END_COLUMNS) + 1);
    at = putAscii(at, ',"fingerprint":"');
    const mark = u32(load<u8>(text));
    if (mark <= OF_PLACE_WITH_HASH) {
      at = putHex(putBytes(at, text + 1, STEM_LENGTH), u32(line), u32(column));
      text += 1 + STEM_LENGTH + (mark == OF_PLACE ? 0 : FINGERPRINT_LENGTH);
    }
    at = putBytes(at, text, origin + usize(cell(cells, JSON_END)) - text);
    if (u32(cell(cells, FLAGS)) & HAS_SECRET) {
      at = putField(putAscii(at, ',"secret":'), '{"start":', cell(cells, SECRET_START));
      at = putAscii(putField(at, ',"end":', cell(cells, SECRET_END)), '}');
    }
    at = putPart(at, after(part));
    text = origin + usize(cell(cells, TEXT_END));
  }
  return at;
}

function cell(cells: usize, column: u32): i64 {
  return i64(load<f64>(cells + 8 * column));
}

function after(part: usize): usize {
  return part + 4 + load<u32>(part);
}

function putPart(at: usize, part: usize): usize {
  return putBytes(at, part + 4, load<u32>(part));
}

function putBytes(at: usize, from: usize, length: usize): usize {
  let done: usize = 0;
  do {
    v128.store(at + done, v128.load(from + done));
    v128.store(at + done, v128.load(from + done, 16), 16);
    done += 32;
  } while (done < length);
  return at + length;
}

/** Up to 16 characters, which a string keeps as UTF-16. */
function putAscii(at: usize, text: string): usize {
  const chars = changetype<usize>(text);
  v128.store(at, i8x16.narrow_i16x8_u(v128.load(chars), v128.load(chars, 16)));
  return at + text.length;
}

function putField(at: usize, name: string, value: u64): usize {
  return putNumber(putAscii(at, name), value);
}

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = 0x3030303030303030;

/** Below 10^16. */
function putNumber(at: usize, value: u64): usize {
  if (value < EIGHT_DIGITS) return putShort(at, value);
  const high = value / EIGHT_DIGITS;
  const end = putShort(at, high);
  store<u64>(end, digitsOf(value - high * EIGHT_DIGITS) | ZEROS);
  return end + 8;
}

function putShort(at: usize, value: u64): usize {
  const digits = digitsOf(value);
  const zeroBits = ctz(digits | (1 << 56)) & ~7;
  store<u64>(at, (digits | ZEROS) >> zeroBits);
  return at + 8 - usize(zeroBits >> 3);
}

/** Eight digits, the first in the lowest byte. Each step halves all groups at once, and divides by multiplying. */
function digitsOf(value: u64): u64 {
  const high = (value * 109_951_163) >> 40;
  const fours = high | ((value - high * 10_000) << 32);
  const hundreds = ((fours * 10_486) >> 20) & 0x7f0000007f;
  const twos = hundreds | ((fours - hundreds * 100) << 16);
  const tens = ((twos * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((twos - tens * 10) << 8);
}

/** Eight hex digits for each. */
function putHex(at: usize, first: u32, second: u32): usize {
  const low = i64x2.splat(u64(first) | (u64(second) << 32));
  const nibbles = i8x16.shuffle(i8x16.shr_u(low, 4), low, 3, 19, 2, 18, 1, 17, 0, 16, 7, 23, 6, 22, 5, 21, 4, 20);
  const hex = i8x16(48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102);
  v128.store(at, i8x16.swizzle(hex, v128.and(nibbles, i8x16.splat(15))));
  return at + 16;
}
