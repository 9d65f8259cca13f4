/** Text with hits planted in it, so that the right answer is known without searching. */
import type { Hit } from '../../src/protocol/hit.js';
import type { Rule } from '../../src/rules/rule.js';
import type { Random } from './random.js';

/** One with a literal, one without, and one whose match can span batches. */
export const RULES: readonly Rule[] = [
  { id: 'token', regex: 'tok_[a-z0-9]{8}' },
  { id: 'number', regex: '[0-9]{12}' },
  { id: 'block', regex: '(?s)BEGIN.*?END' },
];
export const RULE_SET = 'soak';

const LINE = 'only plain words stand on this line until a hit is put into it.\n';

export type Spot = Pick<Hit, 'ruleId' | 'input' | 'start' | 'end' | 'line'>;

export interface Text {
  readonly name: string;
  readonly bytes: Buffer;
  readonly hits: readonly Spot[];
}

/** Has at least one hit, and one about every `spacing` bytes. */
export function plantedText(random: Random, name: string, size: number, spacing = size / 8): Text {
  const lines = Math.ceil(size / LINE.length);
  const bytes = Buffer.alloc(lines * LINE.length, LINE);
  const hits: Spot[] = [];
  const plant = (line: number, column: number, word: string): Pick<Spot, 'input' | 'start' | 'end' | 'line'> => {
    const start = line * LINE.length + column;
    bytes.write(` ${word} `, start - 1);
    return { input: name, start, end: start + word.length, line: line + 1 };
  };
  const step = Math.min(lines, Math.ceil(spacing / LINE.length));
  const token = `tok_${random.word()}`;
  for (let line = random.below(step); line < lines; line += step) {
    hits.push({ ruleId: 'token', ...plant(line, 4, token) });
    if (line % 3 === 0) hits.push({ ruleId: 'number', ...plant(line, 20, String(1e11 + line)) });
  }
  if (random.oneIn(3)) {
    const first = random.below(lines);
    const { end } = plant(first + random.below(lines - first), 50, 'END');
    hits.push({ ruleId: 'block', ...plant(first, 40, 'BEGIN'), end });
  }
  return { name, bytes, hits };
}

export function plantedTexts(random: Random, count: number, mostBytes: number): Text[] {
  return Array.from({ length: count }, (_, i) => plantedText(random, `file-${i}.txt`, random.size(64, mostBytes)));
}

/** As they are reported from inside a folder or an archive. */
export function hitsOf(texts: readonly Text[], prefix = ''): Spot[] {
  return texts.flatMap(({ hits }) => hits.map((hit) => ({ ...hit, input: prefix + hit.input })));
}

/** They find what `RULES` finds, but have never been compiled before. */
export function freshRules(random: Random): Rule[] {
  return [...RULES, { id: 'absent', regex: `absent_${random.word()}[A-Z]{2,${2 + random.below(9)}}` }];
}
