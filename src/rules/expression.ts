/**
 * An allowlist's `expression`: CEL with Betterleaks' functions. Loops, and CEL's own `matches`, which backtracks, are
 * refused, so that the time stays linear in the text.
 */
import type * as Cel from '@marcbachmann/cel-js';
import { lazyPackage } from '../base/lazy.js';
import { parse } from '../regex/parse.js';
import { PatternError } from '../regex/pattern-reader.js';
import { Tester } from '../regex/tester.js';

const cel = lazyPackage<typeof Cel>('@marcbachmann/cel-js');

const FINDING_KEYS = ['secret', 'match', 'line', 'rule_id'] as const;
export type FindingKey = (typeof FINDING_KEYS)[number];

const KNOWN_ATTRIBUTES = ['path', 'git.sha'];
const OWN_FUNCTIONS = ['matchesAny', 'containsAny', 'entropy', 'get', 'len'];
const CEL_FUNCTIONS = ['size', 'contains', 'startsWith', 'endsWith', 'lowerAscii', 'upperAscii', 'orValue', 'hasValue'];

const STRING = /[rR]"""[^]*?"""|[rR]"[^"]*"|[rR]'[^']*'|"""[^]*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/.source;
// eslint-disable-next-line no-restricted-globals -- it is joined from fixed parts
const SPELLING = new RegExp(
  String.raw`\b(contains|startsWith|endsWith|matches)\s+(${STRING})|${STRING}|//.*|\bfilter\.|\b(?:and|or|not)\b`,
  'g',
);
const OPERATORS: Record<string, string> = { and: '&&', or: '||', not: '!', 'filter.': '' };

/** Later releases of Betterleaks write the same tests in Expr, which differs from CEL in a few spellings. */
function asCel(text: string): string {
  const quoted = (string: string): string => (string.startsWith('`') ? JSON.stringify(string.slice(1, -1)) : string);
  return text.replace(SPELLING, (token, operator?: string, operand?: string) =>
    operator ? `.${operator}(${quoted(operand!)})` : (OPERATORS[token] ?? quoted(token)),
  );
}

export class Expression {
  /** What it reads of a match. With nothing, it depends on the input alone. */
  readonly findingKeys = new Set<FindingKey>();
  /** Those that it reads, and that no input has. */
  readonly unknownAttributes = new Set<string>();
  private readonly testers = new Map<string, Tester>();
  private readonly program: Cel.ParseResult;

  /** Throws a `PatternError` if it cannot be evaluated. */
  constructor(text: string) {
    const { Environment, ParseError } = cel();
    const matches = (subject: string, pattern: string): boolean => this.testers.get(pattern)!.testText(subject);
    const environment = new Environment({ enableOptionalTypes: true })
      .registerVariable('attributes', 'map<string, string>')
      .registerVariable('finding', 'map<string, string>')
      .registerFunction('matchesAny(string, list<string>): bool', (subject: string, patterns: string[]) =>
        patterns.some((pattern) => matches(subject, pattern)),
      )
      .registerFunction('containsAny(string, list<string>): bool', (subject: string, words: string[]) => {
        const lower = subject.toLowerCase();
        return words.some((word) => lower.includes(word.toLowerCase()));
      })
      .registerFunction('entropy(string): double', entropyOfText)
      .registerFunction('len(string): int', (subject: string) => BigInt(Array.from(subject).length))
      .registerFunction(
        'get(map<string, string>, string, string): string',
        (map: Map<string, string>, key: string, otherwise: string) => map.get(key) ?? otherwise,
      );
    try {
      this.program = environment.parse(asCel(text));
    } catch (error) {
      throw error instanceof ParseError ? new PatternError(error.message.split('\n', 1)[0]!, 0) : error;
    }
    this.inspect(this.program.ast);
    const { error, type } = this.program.check();
    if (error) throw new PatternError(error.message.split('\n', 1)[0]!, 0);
    if (type !== 'bool') throw new PatternError('it must be true or false', 0);
  }

  get memoryBytes(): number {
    return [...this.testers.values()].reduce((bytes, tester) => bytes + tester.memoryBytes, 0);
  }

  /** One that fails, as on a missing attribute, is false, so that the hit is kept. */
  holds(name: string, commit: string | undefined, textOf?: (key: FindingKey) => string): boolean {
    const attributes = new Map([['path', name]]);
    if (commit !== undefined) attributes.set('git.sha', commit);
    const finding = new Map([...this.findingKeys].map((key) => [key, textOf!(key)]));
    try {
      return this.program({ attributes, finding }) === true;
    } catch (error) {
      if (error instanceof cel().EvaluationError) return false;
      throw error;
    }
  }

  private inspect(node: Cel.ASTNode): void {
    if (node.op === 'value') return;
    if (node.op === 'id') throw new PatternError(`\`${node.args}\` is not supported here`, 0);
    if (node.op === '.' || node.op === '.?' || node.op === '[]' || node.op === '[?]') {
      this.inspectRead(node.args[0], node.args[1]);
    } else if (node.op === 'call') this.inspectCall(node.args[0], node.args[1]);
    else if (node.op === 'rcall') this.inspectCall(node.args[0], [node.args[1], ...node.args[2]]);
    else for (const child of [node.args].flat(2)) this.inspect(child);
  }

  private inspectCall(name: string, args: readonly Cel.ASTNode[]): void {
    if (![...OWN_FUNCTIONS, ...CEL_FUNCTIONS].includes(name)) {
      throw new PatternError(`the function \`${name}\` is not supported`, 0);
    }
    const [first, second] = args;
    if (name === 'get' && first && second) this.inspectRead(first, second);
    if (name === 'matchesAny') {
      for (const pattern of second?.op === 'list' ? second.args.map(writtenString) : [writtenString(undefined)]) {
        this.testers.set(pattern, new Tester(parse(pattern)));
      }
    }
    for (const arg of args.slice(name === 'get' ? 2 : 0)) this.inspect(arg);
  }

  private inspectRead(map: Cel.ASTNode, place: Cel.ASTNode | string): void {
    const name = map.op === 'id' ? map.args : undefined;
    const key = typeof place === 'string' ? place : writtenString(place);
    const findingKey = FINDING_KEYS.find((known) => known === key);
    if (name === 'finding' && findingKey) this.findingKeys.add(findingKey);
    else if (name !== 'attributes') throw new PatternError(`\`${name ?? '…'}["${key}"]\` is not supported`, 0);
    else if (!KNOWN_ATTRIBUTES.includes(key)) this.unknownAttributes.add(key);
  }
}

function writtenString(node: Cel.ASTNode | undefined): string {
  if (node?.op === 'value' && typeof node.args === 'string') return node.args;
  throw new PatternError('keys, and the list of `matchesAny`, must be written out as strings', 0);
}

/** Over bytes. */
function entropyOfText(text: string): number {
  const bytes = Buffer.from(text);
  const counts = new Map<number, number>();
  for (const byte of bytes) counts.set(byte, (counts.get(byte) ?? 0) + 1);
  return [...counts.values()].reduce(
    (bits, count) => bits - (count / bytes.length) * Math.log2(count / bytes.length),
    0,
  );
}
