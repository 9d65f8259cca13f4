/** SARIF 2.1.0, in the shape that code hosts read. Results come before the tool's rules, so no hit has to be kept. */
import { VERSION } from '../base/package-files.js';
import type { Hit } from '../protocol/hit.js';
import type { Summary } from '../protocol/summary.js';
import type { RuleNotes, Severity } from '../rules/rule.js';
import type { Format } from './format.js';

/** Gives nothing for a rule that is no longer at hand. */
export type NotesOf = (ruleId: string, ruleset: string | undefined) => RuleNotes | undefined;

const SCHEMA = 'https://json.schemastore.org/sarif-2.1.0.json';
const OPENING = `{"$schema":"${SCHEMA}","version":"2.1.0","runs":[{"results":[`;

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

interface SeenRule extends Omit<RuleNotes, 'severity'> {
  readonly id: string;
  /** As the hit has it, since the notes may be those of a later set. */
  readonly severity: Severity | undefined;
  readonly ruleset: string | undefined;
  readonly index: number;
}

export function sarifFormat(notesOf: NotesOf): Format {
  const rules = new Map<string, SeenRule>();
  /** How often each fingerprint has occurred in the current input. */
  const repeats = new Map<string, number>();
  let input: string | undefined;

  function ruleOf({ ruleId: id, ruleset, severity }: Hit): SeenRule {
    const key = `${ruleset ?? ''}\0${id}`;
    let rule = rules.get(key);
    if (!rule) {
      rule = { ...notesOf(id, ruleset), id, ruleset, severity, index: rules.size };
      rules.set(key, rule);
    }
    return rule;
  }

  return {
    hits(hits) {
      if (hits.length === 0) return '';
      const before = input === undefined ? OPENING : ',';
      const results = hits.map((hit) => {
        if (hit.input !== input) repeats.clear();
        input = hit.input;
        const occurrence = 1 + (repeats.get(hit.fingerprint) ?? 0);
        repeats.set(hit.fingerprint, occurrence);
        return resultOf(hit, ruleOf(hit), occurrence);
      });
      return before + JSON.stringify(results).slice(1, -1);
    },
    skip: () => '',
    telemetry: () => '',
    summary(summary) {
      const { status, inputs, bytes, hits, hitsByRule, suppressed, ruleset } = summary;
      const driver = { name: 'hitstream', version: VERSION, rules: [...rules.values()].map(descriptorOf) };
      const rest = {
        tool: { driver },
        columnKind: 'unicodeCodePoints',
        newlineSequences: ['\r\n', '\n'],
        invocations: [invocationOf(summary)],
        properties: { status, inputs, bytes, hits, hitsByRule, suppressed, ruleset },
      };
      return `${input === undefined ? OPENING : ''}],${JSON.stringify(rest).slice(1)}]}\n`;
    },
  };
}

function resultOf(hit: Hit, rule: SeenRule, occurrence: number): object {
  const { fingerprint, preview, ruleset, severity, commit, secret, decoded, text } = hit;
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
    ruleIndex: rule.index,
    level: levelOf(severity),
    message: messageOf(`${titleOf(rule)}${inside}${commit ? `, in commit ${commit}` : ''}`),
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(hit.input) }, region } }],
    // GitHub reads only the second, and would merge the alerts that share one.
    partialFingerprints: { 'hitstream/v1': fingerprint, primaryLocationLineHash: `${fingerprint}:${occurrence}` },
    properties: { preview, ruleset, commit, secret, decoded, lineText, before, after, textTruncated },
  };
}

function descriptorOf(rule: SeenRule): object {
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

function invocationOf({ status, skipped, truncatedRules, error }: Summary): object {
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
      ...truncatedRules.map((id) => notify('warning', 'truncated', `A cap left out some hits of the rule ${id}.`)),
      ...(error ? [notify('error', error.code, error.detail)] : []),
    ],
  };
}

function levelOf(severity: Severity | undefined): string {
  return severity ? GRADES[severity].level : 'warning';
}

function titleOf({ id, description }: SeenRule): string {
  return (description?.trim() || `A match of the rule ${id}`).slice(0, MAX_DESCRIPTION_CHARS).toWellFormed();
}

/** In a message, braces would be placeholders and brackets links. */
function messageOf(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, '$&$&').replace(/[[\]]/g, '\\$&') };
}

/** A reference without a scheme or a host, whatever the name: `:` is encoded, and so is the second of two leading slashes. */
function uriOf(name: string): string {
  return encodeURIComponent(name.toWellFormed()).replaceAll('%2F', '/').replace(/^\/\//, '/%2F') || '.';
}
