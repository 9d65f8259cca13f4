/** Indicator feeds as they are downloaded. The content says which kind a file is. */
import { decodeRuleText, NOT_TEXT, refusedFile, trimUnseen, type RuleFile } from '../rule-text.js';
import type { MatchFlags } from '../rule.js';
import { entryOf, isZone, zoneReader, type EntryReader } from './blocklist.js';
import { Feed } from './feed.js';
import { isAnyDigest, isKnown, refang } from './indicator.js';
import { readJsonFeed } from './json.js';
import { delimiterOf, isIndicatorColumn, readTable, SAMPLE_ROWS } from './table.js';

/** What hosts files send names to, and the names that every one has. */
const SINK = /^(?:0\.0\.0\.0|0|127(?:\.\d+){3}|255\.255\.255\.255|::[01]?|fe[08]0::[01](?:%\w+)?|ff0\d::\d)$/i;
const OWN_NAME = /^(?:localhost(?:\.localdomain)?|local|broadcasthost|ip6-\w+|0\.0\.0\.0)$/i;
const COMMENT = /^(?:[#!]|(?:;|\/\/)(?:\s|$)|\[Adblock)/i;

const BULLET = /^(?:[-*•]|\d+[.)])$/;
const MAX_TITLE_LINES = 5;

export function readFeed(file: Uint8Array, flags: MatchFlags): RuleFile {
  const { lines: written, faultIn } = decodeRuleText(file);
  const lines = written.map((line) => (line.includes('\t') ? line.replace(/^[ \p{Cf}]+/u, '') : trimUnseen(line)));
  const isContent = (line: string): boolean => line.trim() !== '' && !COMMENT.test(line.trimStart());
  const first = lines.find(isContent)?.trim() ?? '';
  if (/^(?:\{|\[\s*(?:[{"\]]|$))/.test(first)) return readJsonFeed(file, flags);
  if (first.startsWith('<') && !isKnown(refang(first)))
    return refusedFile('it is XML or HTML: give a list, CSV, STIX 2 or MISP JSON');
  if (first.startsWith('PK\x03\x04') || (file[0] === 0x1f && file[1] === 0x8b))
    return refusedFile('it is compressed: unpack it first');
  const feed = new Feed(flags);
  const content = lines.map((line) => (isContent(line) ? line : ''));
  const sample = content.filter(Boolean).slice(0, SAMPLE_ROWS);
  const isHosts = isHostsLine(first) || 2 * sample.filter(isHostsLine).length >= sample.length;
  const readEntry = isZone(sample) ? zoneReader() : entryOf;
  // The commas and bars of a blocklist's entry separate no columns.
  const rows = sample.map((line) => (entryOf(withoutComment(line.trim())) ? 'entry' : line));
  const delimiter = isHosts || readEntry !== entryOf ? undefined : delimiterOf(rows);
  if (delimiter) {
    readTable(lines, content, delimiter, faultIn, feed);
    return feed.finish();
  }
  withoutHeading(content, feed).forEach((line, index) => {
    const fault = faultIn(line);
    // Such a rule would be accepted and then never match.
    if (fault >= 0) feed.refuse(`line-${index + 1}`, `the line ${NOT_TEXT}`, Buffer.byteLength(line.slice(0, fault)));
    else if (line !== '') readLine(trimUnseen(line), index + 1, readEntry, feed);
  });
  return feed.finish();
}

const isHostsLine = (line: string): boolean => SINK.test(/^(\S+)\s+[^\s,;|]/.exec(line)?.[1] ?? '');

const withoutComment = (line: string): string => line.replace(isHostsLine(line) ? /\s*#.*/ : /\s+[#;].*/, '');

const holdsKnown = (line: string): boolean => entryOf(line) !== undefined || refang(line).split(/\s+/).some(isKnown);

/** Blanks a header such as `Domain`, and any title above it. A line there that may as well be an indicator stays. */
function withoutHeading(content: readonly string[], feed: Feed): readonly string[] {
  const at = content.findIndex((line) => isIndicatorColumn(line) || holdsKnown(line));
  if (!isIndicatorColumn(content[at] ?? '') || at >= MAX_TITLE_LINES + content.findIndex(Boolean)) return content;
  const hasText = content.slice(at + 1, at + SAMPLE_ROWS).some((line) => line !== '' && !holdsKnown(line));
  return content.map((line, index) => {
    if (index > at || line === '') return line;
    // Above nothing but domains and the like, words are a title. One word may be the name of a mutex or a file.
    if (index === at || (!hasText && /\S\s+\S/.test(line))) return '';
    feed.warn(line, `line ${index + 1} is above the header, and is searched for: if it is a title, begin it with #`);
    return line;
  });
}

function readLine(written: string, number: number, readEntry: EntryReader, feed: Feed): void {
  const line = refang(withoutComment(written).replace(/^(["'])(.*)\1,?$/, '$2'));
  const entry = readEntry(line);
  if (entry) {
    for (const value of entry.values) feed.add(value);
    if (entry.fault) feed.warn(line, `line ${number} ${entry.fault}, and that is left out`);
    return;
  }
  // One word may be a mutex or a user agent. With a dot or a wildcard, it may be a name in a syntax that is not known.
  if (!/[\s,;".*^|]/.test(line) || isKnown(line)) {
    if (line !== '') feed.add(line);
    return;
  }
  const words = line.split(/[\s,;"]+/).filter(Boolean);
  // Reports put a bullet or the kind before an indicator.
  if (isKnown(words[1] ?? '') && (BULLET.test(words[0]!) || isIndicatorColumn(words[0]!))) words.shift();
  if (SINK.test(words[0] ?? '') && words.length > 1) {
    for (const name of words.slice(1)) if (!OWN_NAME.test(name)) feed.add(name);
  } else if (isKnown(words[0] ?? '')) {
    // After a digest comes the name of its file.
    const found = isAnyDigest(words[0]!) ? words.filter(isAnyDigest) : words.filter(isKnown);
    for (const word of found) feed.add(word, { comment: words.filter((other) => !found.includes(other)).join(' ') });
  } else {
    feed.add(line);
    feed.warn(line, `line ${number} is no domain, address, URL or hash, and is searched for as it stands`);
  }
}
