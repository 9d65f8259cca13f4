/** Helpers for schemas, and the schemas of errors. */
import { Type, type Static } from 'typebox';
import { ERRORS, type ErrorCode } from '../../src/base/errors.js';
import { MAX_NAME } from '../../src/base/limits.js';

/** Refers to a named schema and keeps its type. */
export function ref<T extends Type.TSchema>(schema: T): Type.TUnsafe<Static<T>> {
  return Type.Unsafe<Static<T>>({ $ref: `${(schema as unknown as { $id: string }).$id}#` });
}

export function int64(options: Type.TNumberOptions = {}): Type.TInteger {
  return Type.Integer({ format: 'int64', ...options });
}

const upTo =
  (maximum: number) =>
  (description: string, minimum = 0): Type.TInteger =>
    int64({ minimum, maximum, description });
export const u16 = upTo(2 ** 16 - 1);
export const u32 = upTo(2 ** 32 - 1);
/** A larger number would be rounded as the JSON is read. */
export const u64 = upTo(Number.MAX_SAFE_INTEGER);

/** A plain `enum`, which client generators take better than a union of constants. */
export function oneOfStrings<T extends string>(values: readonly T[], description?: string): Type.TUnsafe<T> {
  return Type.Unsafe<T>({ type: 'string', enum: values, ...(description && { description }) });
}

export const text = (description: string): Type.TString => Type.String({ description });
export const name = (description: string): Type.TString => Type.String({ description, maxLength: MAX_NAME });
/** A field that is sent as `schema` says, and that a route gets as a `T`: see `support/json/parser.ts`. */
export const parsedAs = <T>(schema: Type.TSchema): Type.TUnsafe<T> => Type.Unsafe<T>({ ...schema });
export const scopeField = Type.Optional(text('The scope that it belongs to, if any.'));
export const flag = (description: string): Type.TBoolean => Type.Boolean({ description });
export const figure = (description: string): Type.TNumber => Type.Number({ description });

/** A JSON response. */
export const answer = <T extends Type.TSchema>(description: string, schema: T): Type.TUnsafe<Static<T>> =>
  Object.assign(ref(schema), { description });

/** A query string, which may have no other fields. */
export const queryOf = <Fields extends Type.TProperties>(fields: Fields): Type.TObject<Fields> =>
  Type.Object(fields, { additionalProperties: false });

export const DEFAULT_PAGE = 1000;

export function pageQuery(
  items: string,
  offset: Type.TInteger,
): Type.TObject<Record<'offset' | 'limit', Type.TOptional<Type.TInteger>>> {
  const limit = int64({ minimum: 0, maximum: 10_000, description: `By default ${DEFAULT_PAGE} ${items}.` });
  return queryOf({ offset: Type.Optional(offset), limit: Type.Optional(limit) });
}

/** An object that the OpenAPI document names, once it is listed in index.ts. */
export function component<Fields extends Type.TProperties>(
  $id: string,
  { fields, example, ...options }: { fields: Fields; example: object } & Type.TObjectOptions,
): Type.TObject<Fields> {
  return Type.Object(fields, { $id, ...options, examples: [example] });
}

export const RawBytes = Type.Unsafe<unknown>({ type: 'string', format: 'binary' });

export const RuleError = component('RuleError', {
  fields: {
    ruleId: Type.String(),
    offset: int64({ description: 'In UTF-8 bytes from the start of the pattern.' }),
    message: Type.String(),
    limit: Type.Optional(
      Type.String({ description: 'The flag of the limit that the rule passes, if that is its fault.' }),
    ),
  },
  example: { ruleId: 'r2', offset: 1, message: 'invalid repeat `{2,1}`: its minimum is above its maximum' },
});

export const Problem = component('Problem', {
  description: 'An error, as in RFC 9457.',
  fields: {
    type: Type.String(),
    title: Type.String(),
    status: Type.Integer(),
    code: Type.Unsafe<ErrorCode>({ type: 'string', description: `Stable. Today: ${Object.keys(ERRORS).join(', ')}.` }),
    detail: text('What to change.'),
    errors: Type.Optional(Type.Array(ref(RuleError))),
  },
  example: {
    type: 'urn:hitstream:error:ruleset_not_found',
    title: 'No such rule set',
    status: 404,
    code: 'ruleset_not_found',
    detail: 'There is no rule set named "tokens": create it with PUT /v1/rulesets/{name}.',
  },
});

const RETRY_AFTER = { 'Retry-After': { type: 'integer', description: 'The seconds to wait.' } };
const HEADERS: Record<number, object> = {
  401: { 'WWW-Authenticate': { type: 'string', description: 'The scheme, `Bearer`.' } },
  429: RETRY_AFTER,
  503: RETRY_AFTER,
};

/** The responses for these errors, by status, and one for any other. */
export function problems(...codes: ErrorCode[]): Record<string, object> {
  const content = { 'application/problem+json': { schema: ref(Problem) } };
  const responses: Record<string, object> = { default: { description: 'Another error', content } };
  for (const status of new Set(codes.map((code) => ERRORS[code][0]))) {
    const titles = codes
      .filter((code) => ERRORS[code][0] === status)
      .map((code) => `${ERRORS[code][1]} (\`${code}\`).`);
    responses[status] = {
      description: titles.join(' '),
      content,
      ...(HEADERS[status] && { headers: HEADERS[status] }),
    };
  }
  return responses;
}
