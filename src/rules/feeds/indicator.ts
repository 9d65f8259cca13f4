/** One indicator as feeds write it, and the rule that finds it. */
import { isIP } from 'node:net';
import { domainToASCII, domainToUnicode } from 'node:url';
import { isDigest } from '../digests.js';
import type { MatchFlags, Rule } from '../rule.js';

export interface Indicator {
  readonly kind: 'ipv4' | 'range' | 'digest' | 'url' | 'name' | 'text';
  /** Without its defanging. It is the rule's id. */
  readonly text: string;
  /** What is searched for. */
  readonly value: string;
}

const DEFANGED = / ?[[({] ?(\.|dot|@|at|::?|:?\/\/?) ?[\])}] ?|[\\[](\.)/gi;
const DEFANGED_SCHEME = /\[?\b(?:h(?:xx|\*\*|__|\[tt\]|xt|tx|tt)p|meow)\[?(s?)\]?(?::?\/\/|:\\\\)/gi;
/** What reports and Markdown put around an indicator. */
const WRAPPED = /^[<`[(](.+)[>`\])]$/;
/** The anchors and wildcards of blocklists that add nothing: a domain hits its subdomains, and a URL what lies under it. */
const MARKS = /^(?:\|\|?|\*?:\/\/|[a-z]+:\/\/(?=\*\.))?(?:[*+]?\.)?|(?:\^\*?|(?<=\/)\*)?\|?$/gi;
/** Inputs are not hashed with these. */
const LONG_DIGEST = /^(?:[\da-f]{96}|[\da-f]{128})$/i;
const WORDS: Record<string, string> = { dot: '.', at: '@' };
const NAME = /^(?:[^\s@,;"]+@)?(?:[\p{L}\p{M}\p{N}_-]+\.)+\p{L}[\p{L}\p{M}\p{N}-]+$/u;
const WITH_PORT = /^(?:\[([\da-f:.]+)\](?::\d{1,5})?|([^\s:/]+)[:|]\d{1,5})$/i;
/** Of a URL, an e-mail address or a name, with what comes before it. */
const HOST = /^((?:[^/]+:\/\/)?(?:[^/@]*@)?)([^/:?#]+)/;
const PUNYCODE = /(?<![^.])xn--[^.]+/gi;
const BEYOND_ASCII = /[^ -~]/;
const DEFAULT_PORT = /^(?:(http:\/\/[^/]+):80|(https:\/\/[^/]+):443)(?=\/|$)/i;

export function refang(text: string): string {
  return text
    .replace(DEFANGED, (_, mark: string | undefined, dot: string) => WORDS[mark?.toLowerCase() ?? ''] ?? mark ?? dot)
    .replace(/^[\w.+-]+(?: (?:at|dot) [\w.+-]+)* dot [a-z]+$/i, (all) =>
      all.replace(/ (at|dot) /gi, (_, word: string) => WORDS[word.toLowerCase()]!),
    )
    .replace(/(?<=\w)[。．](?=\w)/g, '.')
    .replace(DEFANGED_SCHEME, (_, secure: string) => `http${secure}://`)
    .replace(/\bfxp(?=s?:\/\/)/gi, 'ftp');
}

/** Takes refanged text. Its kind is `text` if it has no known shape. */
export function indicatorOf(text: string): Indicator {
  const [, wrapped] = WRAPPED.exec(text) ?? [];
  if (wrapped && isKnown(wrapped)) return indicatorOf(wrapped);
  const bare = text.replace(MARKS, '');
  const [, bracketed, beforePort] = WITH_PORT.exec(bare) ?? [];
  // Logs write ports in too many ways.
  const host = (bracketed ?? beforePort ?? bare).replace(/\.$|(?<=^[\d.]+)\/32$/g, '');
  if (NAME.test(host)) return { kind: 'name', text, value: host };
  if (isDigest(text) || LONG_DIGEST.test(text)) return { kind: 'digest', text, value: text };
  // Some feeds pad each number to three digits.
  const range = usualRange(host.replace(/ ?- ?/, '-').replace(/^[\d./-]+$/, (all) => all.replace(/\b0+(?=\d)/g, '')));
  if (isIP(range) === 4) return { kind: 'ipv4', text, value: range };
  const [, first = '', last = first] = /^([^/-]+)(?:\/\d+|-(.+))?$/.exec(range) ?? [];
  if (isIP(first) && isIP(last)) return { kind: 'range', text, value: range };
  if (!/^(?:[a-z][a-z\d+.-]*:\/\/|[^\s/,;"|^]+\.[^\s/,;"|^]+\/)\S*$/i.test(bare))
    return { kind: 'text', text, value: text };
  // A site is also written without the slash after its name.
  return { kind: 'url', text, value: bare.replace(/^((?:[^/]+:\/\/)?[^/]+)\/$/, '$1') };
}

/** For `10.0.0.*`, `10.0.0.5-9` and `10.0.0.0/255.255.255.0`. */
function usualRange(text: string): string {
  if (/^\d+(?:\.\d+){0,2}(?:\.\*)+$/.test(text)) return `${text.replaceAll('*', '0')}-${text.replaceAll('*', '255')}`;
  const [, address, mask = ''] = /^([\d.]+)\/([\d.]+)$/.exec(text) ?? [];
  if (!isIP(mask)) return text.replace(/^((?:\d+\.){3})\d+-(?=\d+$)/, '$&$1');
  const bits = mask.split('.').map((byte) => Number(byte).toString(2).padStart(8, '0'));
  const [, ones] = /^(1*)0*$/.exec(bits.join('')) ?? [];
  return ones === undefined ? text : `${address!}/${ones.length}`;
}

export const isKnown = (text: string): boolean => indicatorOf(text).kind !== 'text';

export const isAnyDigest = (text: string): boolean => indicatorOf(text).kind === 'digest';

/** An international host gets a rule for each of its two forms, and a URL with its scheme's own port one without that. */
export function rulesFor({ kind, text, value }: Indicator, { bytes = false, wholeWord = false }: MatchFlags): Rule[] {
  if (kind === 'range') return [{ id: text, address: value }];
  const rule: Rule = { id: text, literal: value, caseInsensitive: true, bytes, wholeWord, indicator: true };
  if (kind === 'digest' && isDigest(value)) rule.digest = true;
  const hasHost = kind === 'name' || kind === 'url';
  const usual = (hasHost ? withAsciiHost(value) : value).replace(DEFAULT_PORT, '$1$2');
  const rules = usual !== value ? [rule, { ...rule, id: usual, literal: usual }] : [rule];
  const shown = hasHost && /xn--/i.test(value) ? withUnicodeHost(usual) : usual;
  if (shown !== usual) rules.push({ ...rule, id: shown, literal: shown });
  return rules;
}

function withAsciiHost(value: string): string {
  return value.replace(HOST, (all, lead: string, host: string) =>
    BEYOND_ASCII.test(host) ? lead + (domainToASCII(host) || host) : all,
  );
}

function withUnicodeHost(value: string): string {
  return value.replace(HOST, (_, lead: string, host: string) => lead + host.replace(PUNYCODE, unicodeLabel));
}

/** `xn--bank-` decodes to `bank`, which is someone else's domain. */
function unicodeLabel(label: string): string {
  const decoded = domainToUnicode(label);
  return BEYOND_ASCII.test(decoded) ? decoded : label;
}
