/** The report for people: a line for each hit, in the form that editors and CI logs link to. */
import type { Hit } from '../../protocol/hit.js';
import type { Skip } from '../../protocol/skip.js';
import { skipCountOf, type Summary } from '../../protocol/summary.js';
import type { ReportEvent } from '../scan/workload.js';
import { counted, escapeControls, formatBytes, labelled, type Paint } from '../terminal.js';
import { mostSevereOf } from './groups.js';

const SEVERITY_STYLES = { info: 'blue', low: 'blue', medium: 'yellow', high: 'red', critical: 'redBright' } as const;
const SHORT_COMMIT = 12;

/** Each method gives the next text of a report. */
export interface Format {
  event(event: ReportEvent): string;
  summary(summary: Summary): string;
}

/** With `isGrouped`, the hits of each event are those of one secret. */
export function textFormat(paint: Paint, showsCounts: boolean, isGrouped: boolean): Format {
  let secrets = 0;
  return {
    event(event) {
      if (event.type !== 'hits')
        return event.type === 'skip' ? labelled(paint, 'warning', describeSkip(event.skip)) : '';
      const texts = event.hits.map((hit) => headingOf(hit, paint, isGrouped) + excerptOf(hit, paint));
      if (!isGrouped) return texts.join('');
      secrets++;
      return secretHeadingOf(event.hits, paint) + texts.map((text) => `  ${text}`).join('');
    },
    summary: (summary) =>
      (showsCounts || summary.truncatedRules.length > 0 ? countsOf(summary) : '') +
      inputCountsOf(summary) +
      verdictOf(summary, secrets, paint),
  };
}

export function describeSkip({ input, code, message }: Skip): string {
  return `${input} was not fully scanned (${code}): ${message}`;
}

function secretHeadingOf(hits: readonly Hit[], paint: Paint): string {
  const hit = mostSevereOf(hits);
  const commits = new Set(hits.flatMap(({ commit }) => commit ?? []));
  const places =
    `${counted(hits.length, 'hit')} in ${counted(new Set(hits.map(({ input }) => input)).size, 'input')}` +
    (commits.size > 0 ? ` and ${counted(commits.size, 'commit')}` : '');
  return `${ruleOf(hit, paint)} ${paint('dim', `(${places}, ${headRemarkOf(hit)}secret ${escapeControls(hit.secretId!)})`)}\n`;
}

function ruleOf({ severity, ruleId }: Hit, paint: Paint): string {
  return (severity ? `${paint(SEVERITY_STYLES[severity], severity)} ` : '') + paint('bold', escapeControls(ruleId));
}

const headRemarkOf = ({ inHead }: Hit): string =>
  inHead === undefined ? '' : inHead ? 'still in HEAD, ' : 'not in HEAD, ';

function headingOf(hit: Hit, paint: Paint, isGrouped: boolean): string {
  const { input, line, column, ruleset, preview, text, decoded, commit, author, date, fingerprint } = hit;
  const shown = hit.end === 0 ? '' : text === undefined ? `${preview}…` : text + (hit.textTruncated ? '…' : '');
  const remarks =
    (ruleset ? `set ${ruleset}, ` : '') +
    (hit.field ? `field ${hit.field}, ` : '') +
    (decoded ? `in ${decoded.layers.join(' > ')}, ` : '') +
    Object.entries(hit.metadata ?? {})
      .map(([name, value]) => `${name} ${value}, `)
      .join('') +
    (commit ? `commit ${commit.slice(0, SHORT_COMMIT)}, ` : '') +
    (author ? `by ${author}, ` : '') +
    (date ? `${date.slice(0, date.indexOf('T'))}, ` : '') +
    (isGrouped ? '' : headRemarkOf(hit));
  return (
    `${paint('magenta', escapeControls(input))}:${paint('green', `${line}:${column}`)}: ` +
    `${ruleOf(hit, paint)} ${shown && `${escapeControls(shown)} `}` +
    `${paint('dim', `(${escapeControls(remarks)}fingerprint ${escapeControls(fingerprint)})`)}\n`
  );
}

function excerptOf({ line, lineText, before = [], after = [] }: Hit, paint: Paint): string {
  if (lineText === undefined) return '';
  const lines = [...before, ...lineText.split('\n'), ...after];
  const first = line - before.length;
  const rows = lines.map((text, i) => {
    const isHit = i >= before.length && i < lines.length - after.length;
    const margin = `${String(first + i).padStart(6)} ${isHit ? '>' : '|'}`;
    return `${paint('dim', margin)} ${escapeControls(text.replace(/\r$/, '').replaceAll('\t', '    '))}\n`;
  });
  return rows.join('');
}

function countsOf({ hitsByRule, truncatedRules }: Summary): string {
  const truncated = new Set(truncatedRules);
  const rows = Object.entries(hitsByRule).map(
    ([id, count]) =>
      `${String(count).padStart(8)} ${escapeControls(id)}${truncated.has(id) ? ' (not all are shown)' : ''}\n`,
  );
  return rows.join('');
}

function inputCountsOf({ hitsByInput = {}, unlistedHits }: Summary): string {
  const rows = Object.entries(hitsByInput).sort((a, b) => b[1] - a[1]);
  if (unlistedHits) rows.push(['other inputs', unlistedHits]);
  return rows.map(([name, count]) => `${String(count).padStart(8)} in ${escapeControls(name)}\n`).join('');
}

function verdictOf(summary: Summary, secrets: number, paint: Paint): string {
  const { status, hits, inputs, bytes, suppressed, unfollowedLinks } = summary;
  const found =
    hits > 0 ? paint('red', counted(hits, 'hit')) : paint(status === 'complete' ? 'green' : 'yellow', 'No hits');
  const phrases = [
    `${found} in ${counted(inputs, 'input')} (${formatBytes(bytes)})`,
    secrets > 0 && counted(secrets, 'secret'),
    suppressed > 0 && `${suppressed} suppressed`,
    unfollowedLinks && `${counted(unfollowedLinks, 'link')} not followed`,
    skipCountOf(summary) > 0 && counted(skipCountOf(summary), 'skip'),
  ];
  return `${phrases.filter(Boolean).join(', ')}.${status === 'complete' ? '' : ` The scan is ${paint('yellow', status)}.`}\n`;
}
