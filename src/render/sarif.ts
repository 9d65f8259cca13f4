/** SARIF 2.1.0, in the shape that code hosts read and within their limits. */
import { VERSION } from '../base/package-files.js';
import type { Hit } from '../protocol/hit.js';
import type { SarifRule, SarifState } from '../protocol/render.js';
import type { Summary } from '../protocol/summary.js';
import type { RuleNotes, Scope, Severity } from '../rules/rule.js';
import { MAX_SARIF_BYTES, mostSevereFirst, offer } from './most-severe.js';

/** Gives nothing for a rule that is no longer at hand. */
export type NotesOf = (ruleId: string, ruleset: string | undefined) => (RuleNotes & Pick<Scope, 'dialect'>) | undefined;

const SCHEMA = 'https://json.schemastore.org/sarif-2.1.0.json';

/** The scores lie in the middle of the bands that GitHub shows under the same names. */
const GRADES: Record<Severity, { level: string; score: string }> = {
  info: { level: 'note', score: '0.0' },
  low: { level: 'note', score: '2.0' },
  medium: { level: 'warning', score: '5.5' },
  high: { level: 'error', score: '8.0' },
  critical: { level: 'error', score: '9.5' },
};
/** GitLab's limits, which are the lower. It drops a result with a longer text. */
const MAX_TAGS = 10;
const MAX_DESCRIPTION_CHARS = 1024;
const MAX_MESSAGE_CHARS = 2048;
/** Hard-coded credentials, as GitHub and as GitLab spell it. GitLab files such results under secret detection. */
const SECRET_CWE = ['external/cwe/cwe-798', 'cwe-798'];
const SECRET_TAG = /^(secret|credential|password|token|key)s?$/i;
/** Those of Nosey Parker, Titus and Kingfisher. */
const SECRET_ID = /^(np|kingfisher)\..+\.\d+$/;

export class Sarif {
  /** How many hits the finished log does not have. */
  leftOut = 0;
  private readonly indexes = new Map<string, number>();

  constructor(
    private readonly state: SarifState,
    private readonly notesOf: NotesOf,
  ) {}

  add(json: string): void {
    offer(this.state, json, (hit) => this.ruleOf(hit));
  }

  log(summary: Summary): string {
    const { rules, hits } = this.state;
    const results: { order: number; json: string }[] = [];
    const descriptors: string[] = [];
    const indexes = new Map<number, number>();
    // The rest of the log is at its longest when all is left out.
    let room = MAX_SARIF_BYTES - Buffer.byteLength(logOf([], [], summary, hits));
    for (const { order, rule, json: hit } of mostSevereFirst(this.state)) {
      const index = indexes.get(rule) ?? descriptors.length;
      const json = JSON.stringify(resultOf(JSON.parse(hit) as Hit, rules[rule]!, index));
      const descriptor = indexes.has(rule) ? '' : JSON.stringify(descriptorOf(rules[rule]!));
      const bytes = Buffer.byteLength(`${json},${descriptor},`);
      if (bytes > room) continue;
      room -= bytes;
      results.push({ order, json });
      if (descriptor) indexes.set(rule, descriptors.push(descriptor) - 1);
    }
    this.leftOut = hits - results.length;
    const inOrder = results.sort((a, b) => a.order - b.order).map(({ json }) => json);
    return logOf(inOrder, descriptors, summary, this.leftOut);
  }

  private ruleOf({ ruleId: id, ruleset, severity }: Hit): number {
    const { indexes, state } = this;
    const key = `${ruleset ?? ''}\0${id}`;
    if (!indexes.has(key)) {
      const { description, tags, dialect } = this.notesOf(id, ruleset) ?? {};
      const isOfSecrets = dialect === 'gitleaks' || SECRET_ID.test(id) || tags?.some((tag) => SECRET_TAG.test(tag));
      const findsSecrets = isOfSecrets === true && !tags?.includes('pii');
      indexes.set(key, state.rules.push({ id, ruleset, severity, description, tags, findsSecrets }) - 1);
    }
    return indexes.get(key)!;
  }
}

export function describeLeftOut(count: number): string {
  return `The SARIF log leaves out ${count} of the hits, the least severe, since code hosts take no more. JSON and NDJSON have them all.`;
}

function logOf(results: readonly string[], rules: readonly string[], summary: Summary, leftOut: number): string {
  const { inputs, bytes, hits, hitsByRule, suppressed, ruleset } = summary;
  const status = leftOut > 0 && summary.status === 'complete' ? 'partial' : summary.status;
  const rest = {
    columnKind: 'unicodeCodePoints',
    newlineSequences: ['\r\n', '\n'],
    invocations: [invocationOf(summary, leftOut)],
    properties: { status, inputs, bytes, hits, hitsByRule, suppressed, leftOut, ruleset },
  };
  const tool = `{"driver":{"name":"hitstream","version":${JSON.stringify(VERSION)},"rules":[${rules.join()}]}}`;
  const run = `{"tool":${tool},"results":[${results.join()}],${JSON.stringify(rest).slice(1)}`;
  return `{"$schema":"${SCHEMA}","version":"2.1.0","runs":[${run}]}\n`;
}

function resultOf(hit: Hit, rule: SarifRule, ruleIndex: number): object {
  const {
    fingerprint,
    secretId,
    preview,
    ruleset,
    severity,
    commit,
    author,
    date,
    inHead,
    secret,
    decoded,
    field,
    text,
  } = hit;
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
    partialFingerprints: { 'hitstream/v1': fingerprint },
    properties: {
      secretId,
      preview,
      ruleset,
      commit,
      author,
      date,
      inHead,
      secret,
      decoded,
      field,
      lineText,
      before,
      after,
      textTruncated,
    },
  };
}

function descriptorOf(rule: SarifRule): object {
  const { id, ruleset, severity, findsSecrets, tags = [] } = rule;
  const title = titleOf(rule);
  return {
    id,
    shortDescription: { text: title },
    fullDescription: { text: title },
    help: { text: rule.description || title },
    defaultConfiguration: { level: levelOf(severity) },
    properties: {
      // Without this tag, GitHub ignores the score.
      tags: [...new Set(['security', ...(findsSecrets ? SECRET_CWE : []), ...tags])].slice(0, MAX_TAGS),
      'security-severity': severity && GRADES[severity].score,
      ruleset,
    },
  };
}

function invocationOf({ status, skipped, unlistedSkips, truncatedRules, error }: Summary, leftOut: number): object {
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
      ...(leftOut > 0 ? [notify('warning', 'left-out', describeLeftOut(leftOut))] : []),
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
  const escaped = text.replace(/[{}]/g, '$&$&').replace(/[[\]]/g, '\\$&');
  return escaped.length <= MAX_MESSAGE_CHARS
    ? { text: escaped }
    : messageOf(text.slice(0, MAX_MESSAGE_CHARS / 2).toWellFormed());
}

/** A reference without a scheme or a host, whatever the name: `:` is encoded, and so is the second of two leading slashes. */
function uriOf(name: string): string {
  return encodeURIComponent(name.toWellFormed()).replaceAll('%2F', '/').replace(/^\/\//, '/%2F') || '.';
}
