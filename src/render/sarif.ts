/** SARIF 2.1.0, in the shape that code hosts read. Results come before the tool's rules, so no hit has to be kept. */
import { VERSION } from '../base/package-files.js';
import type { Hit } from '../protocol/hit.js';
import type { SarifRule } from '../protocol/render.js';
import type { Summary } from '../protocol/summary.js';
import type { RuleNotes, Severity } from '../rules/rule.js';

/** Gives nothing for a rule that is no longer at hand. */
export type NotesOf = (ruleId: string, ruleset: string | undefined) => RuleNotes | undefined;

const SCHEMA = 'https://json.schemastore.org/sarif-2.1.0.json';
export const SARIF_OPENING = `{"$schema":"${SCHEMA}","version":"2.1.0","runs":[{"results":[`;

/** The scores lie in the middle of the bands that GitHub shows under the same names. */
const GRADES: Record<Severity, { level: string; score: string }> = {
  info: { level: 'note', score: '0.0' },
  low: { level: 'note', score: '2.0' },
  medium: { level: 'warning', score: '5.5' },
  high: { level: 'error', score: '8.0' },
  critical: { level: 'error', score: '9.5' },
};
/** GitHub's limits. */
const MAX_TAGS = 20;
const MAX_DESCRIPTION_CHARS = 1024;

export class Sarif {
  private readonly indexes = new Map<string, number>();
  /** How often each fingerprint has occurred in the current input. */
  private readonly repeats = new Map<string, number>();
  private input: string | undefined;

  /** It adds to `rules` as it meets new ones. */
  constructor(
    private readonly rules: SarifRule[],
    private readonly notesOf: NotesOf,
  ) {}

  result(hit: Hit): string {
    const { rules, indexes, repeats } = this;
    const { ruleId: id, ruleset, severity, fingerprint } = hit;
    const key = `${ruleset ?? ''}\0${id}`;
    if (!indexes.has(key)) {
      const { description, tags } = this.notesOf(id, ruleset) ?? {};
      indexes.set(key, rules.push({ id, ruleset, severity, description, tags }) - 1);
    }
    if (hit.input !== this.input) repeats.clear();
    this.input = hit.input;
    repeats.set(fingerprint, 1 + (repeats.get(fingerprint) ?? 0));
    const index = indexes.get(key)!;
    return JSON.stringify(resultOf(hit, rules[index]!, index, repeats.get(fingerprint)!));
  }

  ending(summary: Summary): string {
    const { status, inputs, bytes, hits, hitsByRule, suppressed, ruleset } = summary;
    const rest = {
      tool: { driver: { name: 'hitstream', version: VERSION, rules: this.rules.map(descriptorOf) } },
      columnKind: 'unicodeCodePoints',
      newlineSequences: ['\r\n', '\n'],
      invocations: [invocationOf(summary)],
      properties: { status, inputs, bytes, hits, hitsByRule, suppressed, ruleset },
    };
    return `],${JSON.stringify(rest).slice(1)}]}\n`;
  }
}

function resultOf(hit: Hit, rule: SarifRule, ruleIndex: number, occurrence: number): object {
  const { fingerprint, preview, ruleset, severity, commit, secret, decoded, field, text } = hit;
  const region = {
    startLine: hit.line,
    startColumn: hit.column,
    endLine: hit.endLine,
    endColumn: hit.endColumn,
    byteOffset: hit.start,
    byteLength: hit.end - hit.start,
    ...(text !== undefined && { snippet: { text } }),
  };
  const inside = decoded ? `, inside ${decoded.layers.join(' and ')} encoding` : '';
  const { lineText, before, after, textTruncated } = hit;
  return {
    ruleId: rule.id,
    ruleIndex,
    level: levelOf(severity),
    message: messageOf(
      `${titleOf(rule)}${field ? `, in the field "${field}"` : ''}${inside}${commit ? `, in commit ${commit}` : ''}`,
    ),
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(hit.input) }, region } }],
    // GitHub reads only the second, and would merge the alerts that share one.
    partialFingerprints: { 'hitstream/v1': fingerprint, primaryLocationLineHash: `${fingerprint}:${occurrence}` },
    properties: { preview, ruleset, commit, secret, decoded, field, lineText, before, after, textTruncated },
  };
}

function descriptorOf(rule: SarifRule): object {
  const { id, ruleset, severity, tags = [] } = rule;
  const title = titleOf(rule);
  return {
    id,
    shortDescription: { text: title },
    fullDescription: { text: title },
    help: { text: rule.description || title },
    defaultConfiguration: { level: levelOf(severity) },
    properties: {
      // Without this tag, GitHub ignores the score.
      tags: [...new Set(['security', ...tags])].slice(0, MAX_TAGS),
      'security-severity': severity && GRADES[severity].score,
      ruleset,
    },
  };
}

function invocationOf({ status, skipped, unlistedSkips, truncatedRules, error }: Summary): object {
  const notify = (level: string, id: string, text: string): object => ({
    level,
    descriptor: { id },
    message: messageOf(text),
  });
  return {
    // A code host discards the results of an unsuccessful run, and those of a partial scan are real.
    executionSuccessful: status === 'complete' || status === 'partial',
    toolExecutionNotifications: [
      ...skipped.map(({ input, code, message }) => ({
        ...notify('warning', code, `${input} was not fully scanned. ${message}`),
        locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(input) } } }],
      })),
      ...(unlistedSkips ? [notify('warning', 'unlisted', `${unlistedSkips} more inputs were not fully scanned.`)] : []),
      ...truncatedRules.map((id) => notify('warning', 'truncated', `A cap left out some hits of the rule ${id}.`)),
      ...(error ? [notify('error', error.code, error.detail)] : []),
    ],
  };
}

function levelOf(severity: Severity | undefined): string {
  return severity ? GRADES[severity].level : 'warning';
}

function titleOf({ id, description }: SarifRule): string {
  return (description?.trim() || `A match of the rule ${id}`).slice(0, MAX_DESCRIPTION_CHARS).toWellFormed();
}

/** In a message, braces would be placeholders and brackets comparisons. */
function messageOf(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, '$&$&').replace(/[[\]]/g, '\\$&') };
}

/** A reference without a scheme or a host, whatever the name: `:` is encoded, and so is the second of two leading slashes. */
function uriOf(name: string): string {
  return encodeURIComponent(name.toWellFormed()).replaceAll('%2F', '/').replace(/^\/\//, '/%2F') || '.';
}
