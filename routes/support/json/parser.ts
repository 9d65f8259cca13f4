/**
 * Turns the bytes of a JSON body into what its route gets: checked against the route's schema and the limits, and
 * with all that can be large as bytes, which cross between threads at no cost. So `text` and `base64` of `inputs` are
 * the bytes to scan, and `rules` is the whole definition of the set, with `extends` and the rest, as a `JsonSource`.
 */
import { isUtf8 } from 'node:buffer';
import { Ajv } from 'ajv';
import { ServiceError } from '../../../src/base/errors.js';
import { formatAmount, KiB, MAX_FIELD_VALUES, MAX_RULE_BYTES, type Limits } from '../../../src/base/limits.js';
import { InputTally } from '../../../src/inputs/tally.js';
import type { InputSpec } from '../../../src/inputs/request.js';
import type { RuleSetDefinition } from '../../../src/rules/rule.js';
import { encodedSource, type JsonSource } from '../../../src/rules/source.js';
import { AJV_OPTIONS, schemaError } from '../schema-errors.js';
import { checkShape } from './shape.js';

/** What an input and any other value take until the answer, with the copies that a scan or a job makes. */
const [BYTES_PER_INPUT, BYTES_PER_VALUE, BYTES_PER_CHARACTER] = [2 * KiB, 128, 4];
/** The compiler makes objects of rules again. */
export const RULES_GROWTH = 8;

type SentInput = Omit<InputSpec, 'text' | 'base64'> & { text?: string; base64?: string };
type SentBody = Partial<RuleSetDefinition> & { inputs?: SentInput[]; rejected?: unknown; warnings?: unknown };

export interface ParsedBody {
  readonly body: { inputs?: InputSpec[]; rules?: JsonSource };
  /** An estimate, from above, of what it takes. */
  readonly memoryBytes: number;
}

/** By their named schemas. Each compiles a schema at its first use, which keeps start-up short. */
const validators = new WeakMap<readonly object[], Ajv>();

export class BodyParser {
  private readonly ajv: Ajv;

  constructor(
    namedSchemas: readonly object[],
    private readonly limits: Limits,
  ) {
    this.ajv = validators.get(namedSchemas) ?? new Ajv({ ...AJV_OPTIONS, schemas: [...namedSchemas] });
    validators.set(namedSchemas, this.ajv);
  }

  parse(bytes: Buffer, schema: object): ParsedBody {
    checkShape(bytes, this.limits);
    const sent = parseJson(bytes);
    const validate = this.ajv.compile<SentBody>(schema);
    if (!validate(sent)) throw schemaError(validate.errors![0]!, 'body');
    const { inputs, rules, ...fields } = sent;
    // A set that was read may be sent back with these.
    delete fields.rejected;
    delete fields.warnings;
    const tally = new InputTally(this.limits);
    for (const { name = '', path = '', s3 = '', dataset } of inputs ?? [])
      tally.add(name.length + path.length + s3.length + (dataset?.length ?? 0), dataset !== undefined);
    const values = countValues(fields, tally);
    if (values > MAX_FIELD_VALUES)
      throw new ServiceError(
        'limit_exceeded',
        `Beside \`inputs\` and \`rules\`, a body may have ${MAX_FIELD_VALUES} values.`,
      );

    const body: ParsedBody['body'] = { ...(fields as object) };
    if (inputs) body.inputs = inputs.map(withBytes);
    if (rules ?? fields.extends) body.rules = sourceOf({ ...fields, rules: rules ?? [] }, bytes.length);
    const objects = BYTES_PER_INPUT * tally.inputs + BYTES_PER_VALUE * values + BYTES_PER_CHARACTER * tally.characters;
    return { body, memoryBytes: bytes.length + objects + RULES_GROWTH * (body.rules?.json.length ?? 0) };
  }
}

function parseJson(body: Buffer): unknown {
  if (!isUtf8(body)) throw new ServiceError('invalid_request', 'The body is not UTF-8: send other bytes as `base64`.');
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch (error) {
    // The parser's own message quotes the body, which may hold secrets.
    const place = / at position \d+/.exec((error as Error).message)?.[0] ?? '';
    throw new ServiceError('invalid_request', `The body is not valid JSON${place}.`);
  }
}

/** Adds their text to `tally`. The recursion is as deep as `checkShape` allows. */
function countValues(value: unknown, tally: InputTally): number {
  if (typeof value === 'string') tally.addText(value.length);
  if (typeof value !== 'object' || !value) return 1;
  return Object.values(value).reduce((count: number, item) => count + countValues(item, tally), 1);
}

function withBytes({ text, base64, ...rest }: SentInput, index: number): InputSpec {
  const input: InputSpec = rest;
  if (text !== undefined) input.text = Buffer.from(text);
  if (base64 !== undefined) input.base64 = decodeBase64(base64, index);
  return input;
}

/** Either alphabet, with or without padding and line breaks. `Buffer.from` alone would silently drop what is wrong. */
function decodeBase64(text: string, index: number): Buffer {
  const digits = text.replace(/\s/g, '').replace(/==?$/, '');
  if (digits.length % 4 !== 1 && !/[^\w+/-]/.test(digits)) return Buffer.from(digits, 'base64');
  throw new ServiceError('invalid_request', `body/inputs/${index} has \`base64\` that is not valid base64.`);
}

function sourceOf(definition: RuleSetDefinition, bodyBytes: number): JsonSource {
  const isTooLarge = (rule: object): boolean => Buffer.byteLength(JSON.stringify(rule)) > MAX_RULE_BYTES;
  const index = bodyBytes > MAX_RULE_BYTES ? definition.rules.findIndex(isTooLarge) : -1;
  if (index < 0) return encodedSource(definition);
  throw new ServiceError(
    'limit_exceeded',
    `body/rules/${index} is larger than ${formatAmount(MAX_RULE_BYTES, 'bytes')}.`,
  );
}
