/**
 * The layout of a rule set's tables: one array of 32-bit words, which both backends read. The shaders get every
 * constant of this module under the same name. Offsets count words. Tables may say "maybe" too often, never too seldom.
 */
export { FOLD_BLOCK_BITS, FOLD_LIMIT } from '../../regex/fold.js';

// The header: the index of each word. `AT_` words hold the offset of a table.
export const AT_FOLDS = 0;
/** A bit per pair of bytes that starts a key of one or two bytes. Here and in grams, each byte has `CASE_BITS` set. */
export const AT_PAIRS = 1;
/** A bit per hash of four bytes that start a longer key. */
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
export const HEADER_WORDS = 11;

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
export const CHECK_STEP_SHIFT = 8;

// A DFA is a byte-to-class map, then rows. A cell is a verdict or the offset of a row from the DFA's start.
// The first row takes the byte on the far side of the anchor, for assertions.
export const DFA_FIRST_ROW = 64;
export const REJECT = 0;
export const MAYBE = 1;
/** A check that is undecided after this many bytes says "maybe", so no kernel depends on bytes further away. */
export const STEP_LIMIT = 256;
