// Reads one escape, or one group of digits as if it were one. Host twins: escapes.ts and codecs.ts in src/worker/decoding.

const LF = 0x0au;
const CR = 0x0du;
const ESC = 0x1bu;
const EQUALS = 0x3du;
const BACKSLASH = 0x5cu;
const MAX_ESCAPE_BYTES = 20u;

// `length` bytes stand for `count` of `bytes`, low byte first. The length is 0 for no escape.
struct Escape { length: u32, count: u32, bytes: u32 }
// A count for what only the host decodes.
const UNSURE = 5u;
const NOT_A_POINT = 0x110000u;

fn byte_escape(length: u32, byte: u32) -> Escape {
  return Escape(select(0u, length, byte <= 0xffu), 1u, byte);
}

fn char_escape(length: u32, point: u32) -> Escape {
  if (point >= NOT_A_POINT) { return Escape(); }
  if (point < 0x80u) { return byte_escape(length, point); }
  if ((point >> 11u) == 0x1bu) { return Escape(length, UNSURE, 0u); }
  let count = 2u + u32(point >= 0x800u) + u32(point >= 0x10000u);
  let sixes = (vec4(point) >> vec4(18u, 12u, 6u, 0u)) & vec4(0x3fu);
  let bytes = (dot(sixes, vec4(1u, 1u << 8u, 1u << 16u, 1u << 24u)) | HIGH_BITS) >> (32u - 8u * count);
  return Escape(length, count, bytes | ((0xf00u >> count) & 0xffu));
}

// The values of digits. They give NO_DIGIT for other bytes.
const NO_DIGIT = 64u;

fn hex_digit(byte: u32) -> u32 {
  if (byte - 0x30u < 10u) { return byte - 0x30u; }
  return select(NO_DIGIT, (byte | 0x20u) - 0x57u, (byte | 0x20u) - 0x61u < 6u);
}

fn base64_digit(byte: u32) -> u32 {
  if (byte - 0x41u < 26u) { return byte - 0x41u; }
  if (byte - 0x61u < 26u) { return byte - 0x47u; }
  if (byte - 0x30u < 10u) { return byte + 4u; }
  if (byte == 0x2bu || byte == 0x2du) { return 62u; } // + -
  return select(NO_DIGIT, 63u, byte == 0x2fu || byte == 0x5fu); // / _
}

fn number_at(position: u32, count: u32, base: u32) -> u32 {
  var value = 0u;
  for (var at = position; at < position + count; at++) {
    let digit = hex_digit(byte_at(at));
    value = select(NOT_A_POINT, min(base * value + digit, NOT_A_POINT), digit < base);
  }
  return value;
}

fn backslash_at(at: u32) -> Escape {
  let letter = byte_at(at + 1u);
  switch (letter) {
    case 0x22u, 0x27u, 0x2fu, BACKSLASH: { return byte_escape(2u, letter); } // " ' /
    case 0x61u, 0x62u: { return byte_escape(2u, letter - 0x5au); } // a b
    case 0x66u: { return byte_escape(2u, 0x0cu); } // f
    case 0x6eu: { return byte_escape(2u, LF); } // n
    case 0x72u: { return byte_escape(2u, CR); } // r
    case 0x74u: { return byte_escape(2u, 0x09u); } // t
    case 0x76u: { return byte_escape(2u, 0x0bu); } // v
    case 0x78u: { return byte_escape(4u, number_at(at + 2u, 2u, 16u)); } // x
    case 0x55u, 0x75u: { // U u
      let digits = select(8u, 4u, letter == 0x75u);
      return char_escape(2u + digits, number_at(at + 2u, digits, 16u));
    }
    default: {
      let octal = number_at(at + 1u, 3u, 8u);
      if (octal > 0xffu && letter == 0x30u) { return byte_escape(2u, 0u); }
      return byte_escape(4u, octal);
    }
  }
}

fn entity_at(at: u32) -> Escape {
  let four = byte_at(at + 1u) | (byte_at(at + 2u) << 8u) | (byte_at(at + 3u) << 16u) | (byte_at(at + 4u) << 24u);
  if ((four & 0xffffffu) == 0x3b746cu) { return byte_escape(4u, 0x3cu); } // lt;
  if ((four & 0xffffffu) == 0x3b7467u) { return byte_escape(4u, 0x3eu); } // gt;
  if (four == 0x3b706d61u) { return byte_escape(5u, 0x26u); } // amp;
  if (byte_at(at + 5u) == 0x3bu) {
    if (four == 0x746f7571u) { return byte_escape(6u, 0x22u); } // quot
    if (four == 0x736f7061u) { return byte_escape(6u, 0x27u); } // apos
    if (four == 0x7073626eu) { return byte_escape(6u, 0x20u); } // nbsp
  }
  if ((four & 0xffu) != 0x23u) { return Escape(); } // #
  let is_hex = (byte_at(at + 2u) | 0x20u) == 0x78u;
  let first = at + 2u + u32(is_hex);
  for (var last = first + 1u; last < at + MAX_ESCAPE_BYTES && hex_digit(byte_at(last - 1u)) != NO_DIGIT; last++) {
    if (byte_at(last) == 0x3bu) { return char_escape(last + 1u - at, number_at(first, last - first, select(10u, 16u, is_hex))); }
  }
  return Escape();
}

fn colour_at(at: u32) -> Escape {
  for (var last = at + 2u; last < at + MAX_ESCAPE_BYTES && byte_at(at + 1u) == 0x5bu; last++) { // [
    let byte = byte_at(last);
    if (byte == 0x6du || byte == 0x4bu) { return Escape(last + 1u - at, 0u, 0u); } // m K
    if (byte != 0x3bu && byte - 0x30u >= 10u) { break; }
  }
  return Escape();
}

fn quoted_at(at: u32) -> Escape {
  let feed = at + 1u + u32(byte_at(at + 1u) == CR);
  if (byte_at(feed) == LF) { return Escape(feed + 1u - at, 0u, 0u); }
  let byte = number_at(at + 1u, 2u, 16u);
  let is_sign = byte - 0x20u < 0x5fu && (byte == 0x5fu || !is_word(byte));
  let is_escaped = byte >= 0x80u || is_sign || byte == 0x09u || byte == LF || byte == CR;
  if (!is_escaped || max(byte_at(at + 1u), byte_at(at + 2u)) > 0x60u) { return Escape(); }
  return byte_escape(3u, byte);
}

// The last group may be short, and padding stands for nothing.
fn base64_at(at: u32) -> Escape {
  var bits = 0u;
  var length = 0u;
  for (; length < 4u && base64_digit(byte_at(at + length)) != NO_DIGIT; length++) {
    bits |= base64_digit(byte_at(at + length)) << (18u - 6u * length);
  }
  let count = 6u * length / 8u;
  return Escape(max(length, 1u), count, extractBits((bits >> 16u) | (bits & 0xff00u) | (bits << 16u), 0u, 8u * count));
}

// Whether four bytes of a run stand for themselves, and end no line.
fn are_plain(four: u32, screen: u32) -> bool {
  let bytes = (vec4(four) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
  let opener = select(select(BACKSLASH, EQUALS, screen == SCREEN_QUOTED), 0x25u, screen == SCREEN_PERCENT);
  return screen < SCREEN_BASE64 && all((bytes >= vec4(0x20u)) & (bytes != vec4(opener)) & (bytes != vec4(0x26u)));
}

// `opener` is the byte at `at`. No escape goes on past the byte that ends its run.
fn escape_at(at: u32, opener: u32, screen: u32) -> Escape {
  if (screen == SCREEN_ESCAPES) {
    if (opener == BACKSLASH) { return backslash_at(at); }
    if (opener == 0x26u) { return entity_at(at); }
    if (opener == ESC) { return colour_at(at); }
  } else if (screen == SCREEN_QUOTED) {
    if (opener == EQUALS) { return quoted_at(at); }
  } else if (screen == SCREEN_PERCENT) {
    if (opener == 0x25u) { return byte_escape(3u, number_at(at + 1u, 2u, 16u)); }
  } else if (screen == SCREEN_BASE64) {
    return base64_at(at);
  } else {
    let byte = number_at(at, 2u, 16u);
    if (byte > 0xffu) { return Escape(1u, 0u, 0u); }
    return byte_escape(2u, byte);
  }
  return Escape();
}
