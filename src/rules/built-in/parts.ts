/** What the built-in patterns are made of. None takes a character after its token, which may start the next one. */
import type { Rule, RuleFilters, Severity } from '../rule.js';

export const re = String.raw;

export type Kind = readonly [id: string, description: string, severity: Severity, regex: string, filters?: RuleFilters];

export function tagged(tags: string | string[], kinds: readonly Kind[]): Rule[] {
  return kinds.map(([id, description, severity, regex, filters]) => {
    return { id, description, severity, tags: [tags].flat(), regex, ...filters };
  });
}

/** Generic rules that give way to any other hit on the same bytes, so that they may overlap with those freely. */
export function fallbacks(kinds: readonly Kind[]): Rule[] {
  return tagged(['generic', 'fallback'], kinds);
}

export const anyOf = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

export const ALNUM = '[A-Za-z0-9]';
export const HEX = '[0-9a-f]';
export const BASE64 = '[A-Za-z0-9+/]';
export const BASE64_URL = re`[\w-]`;
export const UUID = `${HEX}{8}(?:-${HEX}{4}){3}-${HEX}{12}`;

/** Exactly so many characters, and then no letter or digit. */
export const alnum = (count: number): string => re`${ALNUM}{${count}}\b`;
export const hex = (count: number): string => re`${HEX}{${count}}\b`;
/** The same, spelled so that the key of a short prefix takes in the first digit. */
export const keyedHex = (count: number): string => re`(?:\d${HEX}|[a-f]${HEX})${hex(count - 2)}`;
export const base64Url = (count: number): string => re`${BASE64_URL}{${count - 1}}(?:\w\b|-\B)`;

/** For a token whose prefix could be the end of a word. `\b` alone would miss it after `\n` in JSON, `%3D` in a URL or a colour code in a log. */
export const apart = (token: string): string => re`(?:\b|_|\\[nrt]|%[0-9A-Fa-f]{2}|[\[;]\d{0,3}m)(${token})`;

export const QUOTE = re`(?:\\?["'\x60])`;
const STRING_TYPE = re`(?:[ \t]?: ?| )(?:&(?:'static )?|(?:Optional|Final)\[)?[Ss]tr(?:ing)?[\]?]?`;
/** Where the name is itself a value, as in Kubernetes' `env` and .NET's `appSettings`. */
const VALUE_KEY = `${QUOTE}?[Vv]alue${QUOTE}?`;
export const SIGN = re`[ \t]*(?::=|=>|[:=])[ \t]*`;
const isAfter = (gap: string): string => re`(?:${STRING_TYPE}|\[\]|${QUOTE}?\]?|${gap}${VALUE_KEY})${SIGN}`;
/** From the end of a name to the start of its value, in most languages and configuration formats. */
export const IS = isAfter(re`${QUOTE}?,?\s{1,24}`);
/** The same, but a quote that ends the line ends the match. A live stream would otherwise hold back `msg="bad token"`. */
export const IS_NEARBY = isAfter(anyOf(re`(?:${QUOTE}?,)?\s{1,24}`, re`${QUOTE}[ \t]{1,24}`));
/**
 * Before a quoted name whose value may be on a later line. A message in logfmt is none: it has a space, and none after its
 * `=`. The bound keeps the name the anchor.
 */
export const NAME_OPENING = anyOf(
  re`["'\x60][^\s"'\x60]{0,80}?`,
  re`(?:[:=>][ \t]{1,16}|:|(?i:name|key|id)=)${QUOTE}[^\n"'\x60]{0,80}?`,
);

/** From a name, or the field that holds it, to the start of its value. */
export const assignedTo = (name: string): string =>
  anyOf(name + IS_NEARBY, re`${NAME_OPENING}${name}${QUOTE}\s{1,24}${VALUE_KEY}${SIGN}`);

/** For a token that only the name of its variable gives away. */
export const named = (name: string, token: string): string => re`(?i:${name})(?:${IS}|[ \t]+|>)${QUOTE}?(${token})`;

/** What may follow a provider's name in the name of a variable. */
export const KEY_NAME = re`[\w.-]{0,16}(?:key|token|secret)`;

/** Leaves out names and phrases that happen to have a token's prefix and length. */
export const NOT_WORDS: RuleFilters = { allow: [{ regexes: ['^[a-z_-]+$', '^[a-z_-]*(?:[A-Z][a-z]{2,})+$'] }] };

/** The same, and filler such as `abababab`. */
export const IS_RANDOM: RuleFilters = { ...NOT_WORDS, minEntropy: 3.2 };
