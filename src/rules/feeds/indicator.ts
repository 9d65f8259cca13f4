/** One indicator as feeds write it, and the rule that finds it. */
import { isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { isDigest } from '../digests.js';
import type { MatchFlags, Rule } from '../rule.js';

export interface Indicator {
  readonly kind: 'ipv4' | 'range' | 'digest' | 'url' | 'name' | 'text';
  /** Without its defanging. It is the rule's id. */
  readonly text: string;
  /** What is searched for. */
  readonly value: string;
}

const DEFANGED = / ?[[({] ?(\.|dot|@|at|:|:\/\/|\/|:\/|\/\/) ?[\])}] ?|\\(\.)/gi;
const WORDS: Record<string, string> = { dot: '.', at: '@' };
const NAME = /^(?:[^\s@,;"]+@)?(?:[\p{L}\p{M}\p{N}_-]+\.)+\p{L}[\p{L}\p{M}\p{N}-]+$/u;
const WITH_PORT = /^(?:\[([\da-f:.]+)\](?::\d{1,5})?|([^\s:/]+)[:|]\d{1,5})$/i;

export function refang(text: string): string {
  return text
    .replace(DEFANGED, (_, mark: string | undefined, dot: string) => WORDS[mark?.toLowerCase() ?? ''] ?? mark ?? dot)
    .replace(/\b(?:h(?:xx|\*\*|__|\[tt\]|xt|tx)p|meow)(s?)(?=:\/\/)/gi, 'http$1')
    .replace(/\bfxp(?=s?:\/\/)/gi, 'ftp');
}

/** Takes refanged text. Its kind is `text` if it has no known shape. */
export function indicatorOf(text: string): Indicator {
  const [, bracketed, beforePort] = WITH_PORT.exec(text) ?? [];
  // Logs write ports in too many ways, and a domain hits its subdomains anyway.
  const host = (bracketed ?? beforePort ?? text).replace(/^\*?\.|^\|\||\^$|\.$|(?<=^[\d.]+)\/32$/g, '');
  if (NAME.test(host)) return { kind: 'name', text, value: host };
  if (isDigest(text)) return { kind: 'digest', text, value: text };
  // Some feeds pad each number to three digits.
  const range = host.replace(/ ?- ?/, '-').replace(/^[\d./-]+$/, (all) => all.replace(/\b0+(?=\d)/g, ''));
  if (isIP(range) === 4) return { kind: 'ipv4', text, value: range };
  const [, first = '', last = first] = /^([^/-]+)(?:\/\d+|-(.+))?$/.exec(range) ?? [];
  if (isIP(first) && isIP(last)) return { kind: 'range', text, value: range };
  if (!/^(?:[a-z][a-z\d+.-]*:\/\/|[^\s/,;"]+\.[^\s/,;"]+\/)\S*$/i.test(text))
    return { kind: 'text', text, value: text };
  // A site is also written without the slash after its name.
  return { kind: 'url', text, value: text.replace(/^((?:[^/]+:\/\/)?[^/]+)\/$/, '$1') };
}

export const isKnown = (text: string): boolean => indicatorOf(text).kind !== 'text';

/** A name beyond ASCII gets a second rule, for the form that DNS and logs have. */
export function rulesFor({ kind, text, value }: Indicator, { bytes = false, wholeWord = false }: MatchFlags): Rule[] {
  if (kind === 'range') return [{ id: text, address: value }];
  const rule: Rule = { id: text, literal: value, caseInsensitive: true, bytes, wholeWord, indicator: true };
  if (kind === 'digest') rule.digest = true;
  const ascii = kind === 'name' && /^[^@]*[^ -~][^@]*$/.test(value) && domainToASCII(value);
  return ascii ? [rule, { ...rule, id: ascii, literal: ascii }] : [rule];
}
