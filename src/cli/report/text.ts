/** The report for people: a line for each hit, in the form that editors and CI logs link to. */
import type { Hit } from '../../protocol/hit.js';
import type { Skip } from '../../protocol/skip.js';
import { skipCountOf, type Summary } from '../../protocol/summary.js';
import type { ReportEvent } from '../scan/workload.js';
import { counted, escapeControls, formatBytes, labelled, type Paint } from '../terminal.js';

const SEVERITY_STYLES = { info: 'blue', low: 'blue', medium: 'yellow', high: 'red', critical: 'redBright' } as const;
const SHORT_COMMIT = 12;

/** Each method gives the next text of a report. */
export interface Format {
  event(event: ReportEvent): string;
  summary(summary: Summary): string;
}

export function textFormat(paint: Paint, showsCounts: boolean): Format {
  return {
    event(event) {
      if (event.type === 'hits') return event.hits.map((hit) => headingOf(hit, paint) + excerptOf(hit, paint)).join('');
      return event.type === 'skip' ? labelled(paint, 'warning', describeSkip(event.skip)) : '';
    },
    summary: (summary) =>
      (showsCounts || summary.truncatedRules.length > 0 ? countsOf(summary) : '') + verdictOf(summary, paint),
  };
}

export function describeSkip({ input, code, message }: Skip): string {
  return `${input} was not fully scanned (${code}): ${message}`;
}

function headingOf(hit: Hit, paint: Paint): string {
  const { input, line, column, severity, ruleId, ruleset, preview, text, decoded, commit, fingerprint } = hit;
  const shown = hit.end === 0 ? '' : text === undefined ? `${preview}…` : text + (hit.textTruncated ? '…' : '');
  const remarks =
    (ruleset ? `set ${ruleset}, ` : '') +
    (hit.field ? `field ${hit.field}, ` : '') +
    (decoded ? `in ${decoded.layers.join(' > ')}, ` : '') +
    Object.entries(hit.metadata ?? {})
      .map(([name, value]) => `${name} ${value}, `)
      .join('') +
    (commit ? `commit ${commit.slice(0, SHORT_COMMIT)}, ` : '');
  return (
    `${paint('magenta', escapeControls(input))}:${paint('green', `${line}:${column}`)}: ` +
    (severity ? `${paint(SEVERITY_STYLES[severity], severity)} ` : '') +
    `${paint('bold', escapeControls(ruleId))} ${shown && `${escapeControls(shown)} `}` +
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

function verdictOf(summary: Summary, paint: Paint): string {
  const { status, hits, inputs, bytes, suppressed, unfollowedLinks } = summary;
  const found =
    hits > 0 ? paint('red', counted(hits, 'hit')) : paint(status === 'complete' ? 'green' : 'yellow', 'No hits');
  const phrases = [
    `${found} in ${counted(inputs, 'input')} (${formatBytes(bytes)})`,
    suppressed > 0 && `${suppressed} suppressed`,
    unfollowedLinks && `${counted(unfollowedLinks, 'link')} not followed`,
    skipCountOf(summary) > 0 && counted(skipCountOf(summary), 'skip'),
  ];
  return `${phrases.filter(Boolean).join(', ')}.${status === 'complete' ? '' : ` The scan is ${paint('yellow', status)}.`}\n`;
}
