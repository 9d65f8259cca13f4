/**
 * The layout of a rule set's tables: one array of 32-bit words, which both backends read. The shaders and the
 * CPU's kernels get every constant of this module under the same name; after a change, run `npm run wasm`.
 * Offsets count words. Tables may say "maybe" too often, never too seldom.
 */
export { FOLD_BLOCK_BITS, FOLD_LIMIT } from '../../regex/fold.js';

// The header: the index of each word. `AT_` words hold the offset of a table.
export const AT_FOLDS = 0;
/** A bit per pair of bytes that starts a key of one or two bytes. Here and in grams, each byte has `CASE_BITS` set. */
export const AT_PAIRS = 1;
/** The gram table: per hash of a gram, a byte of the bits from `GRAM_SHORT` to `GRAM_THIRD`. */
export const AT_GRAMS = 2;
export const GRAM_SHIFT = 3;
/** The trie of keys as an open hash table of `EDGE_WORDS`: parent, symbol, child. Child 0 marks a free slot. */
export const AT_EDGES = 4;
export const EDGE_SHIFT = 5;
/** Per trie node and one more, the offset of its list of rules. A list ends where the next begins. */
export const AT_RULE_LISTS = 6;
/** 0 without keys, 1 with only `TEXT_ROOT`, 2 with `BYTES_ROOT` too. */
export const ROOT_COUNT = 7;
export const AT_WINDOWS = 8;
export const WINDOW_GROUP_COUNT = 9;
/** Two words per rule: a literal's flags and hash, or twice the offset of a forward DFA and that of a backward one. */
export const AT_CHECKS = 10;
/** The length of a gram: 3 or 4. */
export const GRAM_BYTES = 11;
/** A Bloom filter of the keys' prefixes, with two bits of one word for each. See `prefixBits`. */
export const AT_PREFIXES = 12;
export const PREFIX_SHIFT = 13;
/** For each of `NIBBLE_OFFSETS` bytes, 16 bytes for its low half and 16 for its high half, with a bit per bucket. */
export const AT_NIBBLES = 14;
/** Which keys the nibbles stand for. Only the CPU reads them, since it can look up 16 at once. */
export const NIBBLE_KEYS = 15;
/** Eight words, with a bit for each byte that any gram of a key has. */
export const ALPHABET = 16;
/** The backward DFA for `CHECK_APART`. */
export const AT_APART = 24;
export const HEADER_WORDS = 28;

export const NO_KEYS = 0;
export const PAIR_KEYS = 1;
export const ALL_KEYS = 2;
export const NIBBLE_OFFSETS = 3;

// A key is tested by the longest of four prefixes that it has in ASCII: a gram, a gram and a byte, two grams or three.
// The low four bits are for the first gram of each. Beyond ASCII another case can have another length, so in such
// text only they count.
export const GRAM_SHORT = 1;
export const GRAM_FIRSTS = 15;
/** The gram one byte on. It and the next two are three bits above their prefix's first. */
export const GRAM_OVERLAPPING = 16;
export const GRAM_SECOND_OF_TWO = 32;
export const GRAM_SECOND_OF_THREE = 64;
export const GRAM_THIRD = 128;
export const HIGH_BITS = 0x80808080;

export const CASE_BITS = 0x20202020;
export const HASH_FACTOR = 0x9e3779b1;
export const SYMBOL_FACTOR = 0x85ebca6b;

export const EDGE_WORDS = 3;
/** Below this root a symbol is a folded UTF-8 character; below the other, a folded byte. */
export const TEXT_ROOT = 0;
export const BYTES_ROOT = 1;
export const MAX_KEY_SYMBOLS = 256;

// A group of windows is a shift-and automaton of four words: a row of masks per byte, then these.
export const GROUP_FIRST_BITS = 1024;
export const GROUP_LAST_BITS = 1028;
/** Per last bit, the rule times 16 plus the window's length. */
export const GROUP_OWNERS = 1032;
export const GROUP_WORDS = 1160;
/** How far past its anchor a window can end. */
export const WINDOW_REACH = 16;

// A literal's first check word: these flags, and above `CHECK_STEP_SHIFT` the number of symbols in its hash.
export const CHECK_LITERAL = 1;
export const CHECK_FOLD = 2;
export const CHECK_DECODE = 4;
export const CHECK_NO_WORD_BEFORE = 8;
export const CHECK_NO_WORD_AFTER = 16;
/** No word comes before it, unless that may be the end of an escape. */
export const CHECK_APART = 32;
export const CHECK_STEP_SHIFT = 8;

// With this bit, a regex's second check word is the offset of a start check: words with the offsets of its DFAs, or 0.
export const CHECK_START = 0x40000000;
/** The DFA of a lead that takes bytes. The kernels then do not know the start, and run neither the veto nor `KEYED`. */
export const LEAD = 0;
/** A veto drops a match if both of its DFAs reject. See veto.ts. */
export const VETO_BEHIND = 1;
export const VETO_AHEAD = 2;
/** Reads backward, and says "maybe" at a label. See label-check.ts. */
export const LABELS = 3;
/** Each is a pair of DFAs, ahead and behind, that reject where no label counts any more. Without one there, a match is dropped. */
export const KEYED = 4;
/** Without a label there, a candidate has `UNLABELLED` added to its rule, and only marks its segment. */
export const NEARBY = 6;
export const START_WORDS = 8;
export const UNLABELLED = 0x40000000;
/** How far the DFAs of a veto and of `KEYED` read. */
export const START_REACH = 128;
/** How far before a match a key or a word counts. */
export const CONTEXT_REACH = 1024;
/** Only rules with shorter matches have `NEARBY`. */
export const MAX_LABELLED_BYTES = 128;
/** How far back `NEARBY` reads. */
export const NEARBY_REACH = CONTEXT_REACH + MAX_LABELLED_BYTES + 2;

// How a GPU decodes the run of a sign, to screen it. Other signs have 0, and go straight to the host.
export const SCREEN_ESCAPES = 1;
export const SCREEN_QUOTED = 2;
/** Or `SCREEN_ESCAPES`, where such a sign is at a backslash. */
export const SCREEN_PERCENT = 3;
export const SCREEN_BASE64 = 4;
export const SCREEN_HEX = 5;
/** Added to one of the last three if rules also see the decoded text in its place, with so much of its line on either side. */
export const SCREEN_IN_PLACE = 8;
export const LINE_CONTEXT = 256;

// A DFA is a byte-to-class map, then rows. A cell is a verdict or the offset of a row from the DFA's start.
// The first row takes the byte on the far side of the anchor, for assertions.
export const DFA_FIRST_ROW = 64;
export const REJECT = 0;
export const MAYBE = 1;
/** A check that is undecided after this many bytes says "maybe", so no kernel depends on bytes further ahead. */
export const STEP_LIMIT = 256;
/** Where many are, a GPU reads on up to this, as far as the batch's margins allow. */
export const LONG_STEP_LIMIT = 4096;
