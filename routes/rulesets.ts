import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import type { FastifyRequest } from 'fastify';
import { Type, type Static } from 'typebox';
import { ServiceError } from '../src/base/errors.js';
import { LIST_FORMATS } from '../src/rules/list-format.js';
import { ruleAt } from '../src/rules/rule-set.js';
import { jsonSource, type RuleSource } from '../src/rules/source.js';
import type { Service } from '../src/service/service.js';
import { describeSet } from '../src/service/store/rule-sets.js';
import { int64, oneOfStrings, problems, RawBytes, ref } from './schemas/common.js';
import { matchFlags, RuleSetDefinition, RuleSetInfo, RuleSetList, RuleSetName } from './schemas/rules.js';
import { ANY_KEY } from './support/access.js';
import type { Bodies } from './support/bodies.js';
import { declaredType, leaveBodiesUnread, whileConnected } from './support/connection.js';
import { parseJson } from './support/validation.js';

type Plugin = FastifyPluginAsyncTypebox<{ service: Service; bodies: Bodies }>;

const tags = ['rulesets'];
const params = Type.Object({ name: RuleSetName });
const DEFAULT_PAGE = 1000;

const putQuery = Type.Object(
  {
    format: Type.Optional(
      oneOfStrings([...LIST_FORMATS, 'gitleaks'], 'The body is a file with one rule a line, or gitleaks TOML.'),
    ),
    ...matchFlags,
    skipInvalid: Type.Optional(
      Type.Boolean({ description: 'Store the good rules, and list the others as `rejected`.' }),
    ),
  },
  { additionalProperties: false },
);

export const ruleSetRoutes: Plugin = async (app, { service, bodies }) => {
  const { ruleSets } = service;

  const list = {
    operationId: 'listRuleSets',
    summary: 'List the rule sets',
    tags,
    response: { 200: { description: 'By name.', ...ref(RuleSetList) }, ...problems() },
  };
  app.get('/rulesets', { schema: list, config: ANY_KEY }, async () => ({ rulesets: await ruleSets.list() }));

  const get = {
    operationId: 'getRuleSet',
    summary: 'Read a rule set',
    tags,
    params,
    querystring: Type.Object(
      {
        offset: Type.Optional(int64({ minimum: 0, description: 'How many rules to pass over.' })),
        limit: Type.Optional(int64({ minimum: 0, maximum: 10_000, description: `By default ${DEFAULT_PAGE} rules.` })),
      },
      { additionalProperties: false },
    ),
    response: {
      200: { description: 'The set.', ...ref(RuleSetInfo) },
      ...problems('invalid_request', 'ruleset_not_found'),
    },
  };
  app.get('/rulesets/:name', { schema: get, config: ANY_KEY }, async ({ params: { name }, query }) => {
    const { offset = 0, limit = DEFAULT_PAGE } = query;
    const compiled = await ruleSets.require(name);
    const length = Math.min(limit, compiled.set.traits.length - offset);
    return {
      ...describeSet(name, compiled),
      rules: Array.from({ length }, (_, i) => ruleAt(compiled.set, offset + i)),
      ...compiled.set.scopes[0],
    };
  });

  const remove = {
    operationId: 'deleteRuleSet',
    summary: 'Delete a rule set',
    description: 'Scans and jobs that are using it run on.',
    tags,
    params,
    response: { 204: Type.Null({ description: 'Deleted.' }), ...problems('ruleset_not_found', 'ruleset_reserved') },
  };
  app.delete('/rulesets/:name', { schema: remove }, async (request, reply) => {
    await ruleSets.delete(request.params.name);
    return reply.code(204).send(null);
  });

  await app.register(putRoute, { service, bodies });
};

const putRoute: Plugin = async (app, { service, bodies }) => {
  const { ruleSets } = service;
  const schema = {
    operationId: 'putRuleSet',
    summary: 'Create or replace a rule set',
    description: 'Takes JSON or, with `format`, a file. The matching flags in the query apply to each rule of a list.',
    tags,
    params,
    querystring: putQuery,
    body: {
      content: {
        'application/json': { schema: ref(RuleSetDefinition) },
        'application/octet-stream': { schema: RawBytes },
      },
    },
    response: {
      200: { description: 'Replaced.', ...ref(RuleSetInfo) },
      201: { description: 'Created.', ...ref(RuleSetInfo) },
      ...problems('invalid_request', 'ruleset_reserved', 'limit_exceeded', 'invalid_rules', 'rules_too_costly'),
    },
  };

  // `format` decides how the body is read, since `curl --data-binary` and its like send any content type.
  const isJson = (request: FastifyRequest): boolean => !('format' in (request.query as object));
  leaveBodiesUnread(app, isJson);
  app.addHook('preValidation', async (request, reply) => {
    const isFile = !isJson(request);
    if (
      /^multipart\//i.test(declaredType(request)) ||
      !(isFile || /^application\/json\b/i.test(declaredType(request)))
    ) {
      const advice = 'Send JSON as `application/json`, or a rule file as the raw body with `?format=`.';
      throw new ServiceError('unsupported_media_type', advice);
    }
    const limit = isFile ? 'maxRuleFile' : 'maxJsonBody';
    const body = await bodies.read(reply, limit);
    request.body = isFile ? body : parseJson(body);
  });

  app.put('/rulesets/:name', { schema }, async ({ params: { name }, query, body }, reply) => {
    const signal = whileConnected(reply);
    ruleSets.checkWritable(name);
    const source = await sourceOf(query, body, (file) => ruleSets.resolve(file, 'gitleaks', signal));
    const { info, isNew } = await ruleSets.put(name, source, query.skipInvalid ?? false, signal);
    return reply.code(isNew ? 201 : 200).send(info);
  });
};

async function sourceOf(
  query: Static<typeof putQuery>,
  body: unknown,
  resolveGitleaks: (file: Uint8Array) => Promise<RuleSource>,
): Promise<RuleSource> {
  const { format, caseInsensitive = false, bytes = false, wholeWord = false } = query;
  const file = body as Buffer;
  if (format && format !== 'gitleaks') return { file, format, flags: { caseInsensitive, bytes, wholeWord } };
  const stray = Object.keys(matchFlags).find((name) => name in query);
  if (stray) {
    const place = format ? 'in gitleaks rules, the regex says it' : 'in JSON, set it on each rule';
    throw new ServiceError('invalid_request', `\`?${stray}\` is for files with a rule a line: ${place}.`);
  }
  return format ? resolveGitleaks(file) : jsonSource(body as Static<typeof RuleSetDefinition>);
}
