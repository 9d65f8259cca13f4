/** Writes hits as JSON, several times faster than `JSON.stringify`, since most fields are numbers or repeat. */
import type { Hit } from './hit.js';

const NEEDS_ESCAPE = /[^ !#-[\]-~]/;

const quoted = (text: string): string => (NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`);

export class HitJson {
  private last: Pick<Hit, 'ruleId' | 'input' | 'inputIndex'> | undefined;
  private input = '';
  private opening = '';

  /** Without the opening brace. */
  fieldsOf(hit: Hit): string {
    const { last } = this;
    const isNewInput = hit.input !== last?.input || hit.inputIndex !== last.inputIndex;
    if (isNewInput) this.input = `,"input":${quoted(hit.input)},"inputIndex":${hit.inputIndex},"start":`;
    if (isNewInput || hit.ruleId !== last.ruleId) this.opening = `"ruleId":${quoted(hit.ruleId)}${this.input}`;
    this.last = hit;
    const lines = `"line":${hit.line},"column":${hit.column},"endLine":${hit.endLine},"endColumn":${hit.endColumn}`;
    const common = `${this.opening}${hit.start},"end":${hit.end},${lines},"fingerprint":"${hit.fingerprint}","preview":${quoted(hit.preview)}`;
    const { ruleset, secret, decoded, severity, commit, text } = hit;
    if ((ruleset ?? secret ?? decoded ?? severity ?? commit ?? text) === undefined) return `${common}}`;
    const { textTruncated, lineText, before, after } = hit;
    const rare: Record<Exclude<keyof Hit, CommonField>, unknown> = {
      ruleset,
      secret,
      decoded,
      severity,
      commit,
      text,
      textTruncated,
      lineText,
      before,
      after,
    };
    return `${common},${JSON.stringify(rare).slice(1)}`;
  }
}

type CommonField =
  | 'ruleId'
  | 'input'
  | 'inputIndex'
  | 'start'
  | 'end'
  | 'line'
  | 'column'
  | 'endLine'
  | 'endColumn'
  | 'fingerprint'
  | 'preview';
