import type { FastifyReply, FastifyRequest } from 'fastify';
import { Type, type Static } from 'typebox';
import { ServiceError } from '../src/base/errors.js';
import { isList, RULE_FORMATS, type RuleFormat } from '../src/rules/formats.js';
import { ONE_PAGE } from '../src/rules/json-format.js';
import { ownRuleCount, pageOfRules } from '../src/rules/listing.js';
import type { RuleSource } from '../src/rules/source.js';
import { scopeOf } from '../src/service/store/scopes.js';
import {
  answer,
  DEFAULT_PAGE,
  int64,
  name,
  oneOfStrings,
  pageQuery,
  problems,
  queryOf,
  RawBytes,
  ref,
} from './schemas/common.js';
import { matchFlags, RuleSetDefinition, RuleSetInfo, RuleSetList, RuleSetName } from './schemas/rules.js';
import type { Bodies } from './support/bodies.js';
import { whileConnected } from './support/connection.js';
import { RULES_GROWTH } from './support/json/parser.js';
import { conditionHeaders, preconditionOf, sendTagged, taggedAnswer } from './support/preconditions.js';
import { ANY_KEY, SCOPED, type Routes } from './support/route.js';

const params = Type.Object({ name: RuleSetName });

const putQuery = queryOf({
  format: Type.Optional(
    oneOfStrings(
      RULE_FORMATS,
      'The body is a file. `indicators` takes lists, CSV, hosts files, STIX 2 and MISP; `gitleaks` also Betterleaks; `yaml` Nosey Parker, Titus and Kingfisher; `json` also STIX 2 and MISP.',
    ),
  ),
  ...matchFlags,
  skipInvalid: Type.Optional(Type.Boolean({ description: 'Store the good rules, and list the others as `rejected`.' })),
});

export const ruleSetRoutes: Routes<{ bodies: Bodies }> = async (app, { service, bodies }) => {
  const { ruleSets } = service;

  const list = {
    operationId: 'listRuleSets',
    summary: 'List the rule sets',
    response: { 200: answer('By name.', RuleSetList) },
  };
  app.get('/rulesets', { schema: list, config: ANY_KEY }, async ({ caller }) => ({
    rulesets: await ruleSets.list(caller),
  }));

  const get = {
    operationId: 'getRuleSet',
    summary: 'Read a rule set',
    params,
    querystring: queryOf({
      ...pageQuery('rules', int64({ minimum: 0, description: 'How many rules to pass over.' })).properties,
      search: Type.Optional(
        name('Only rules with this text, in any case, in their id, pattern, description, severity, tags or metadata.'),
      ),
    }),
    response: { 200: taggedAnswer('The set.', RuleSetInfo), ...problems('invalid_request', 'ruleset_not_found') },
  };
  app.get('/rulesets/:name', { schema: get, config: ANY_KEY }, async ({ params: { name }, query, caller }, reply) => {
    const { offset = 0, limit = DEFAULT_PAGE, search = '' } = query;
    const { info, compiled } = await ruleSets.get(name, caller);
    const rules = await pageOfRules(compiled, { offset, limit, search }, whileConnected(reply));
    const page = {
      ...info,
      ...(compiled.own ?? compiled.set.scopes[0]),
      rules,
      ...(rules.length < ownRuleCount(compiled) && { partial: true }),
    };
    return sendTagged(reply, 200, page);
  });

  const remove = {
    operationId: 'deleteRuleSet',
    summary: 'Delete a rule set',
    description: 'Scans and jobs that are using it run on.',
    params,
    headers: conditionHeaders,
    response: {
      204: Type.Null({ description: 'Deleted.' }),
      ...problems('invalid_request', 'ruleset_not_found', 'ruleset_reserved', 'ruleset_in_use', 'precondition_failed'),
    },
  };
  app.delete('/rulesets/:name', { schema: remove, config: SCOPED }, async (request, reply) => {
    await ruleSets.delete(request.params.name, request.caller!, preconditionOf(request, 'rule set'));
    return reply.code(204).send(null);
  });

  const put = {
    operationId: 'putRuleSet',
    summary: 'Create or replace a rule set',
    description: 'Takes JSON or, with `format`, a file. The matching flags in the query apply to each rule of a list.',
    params,
    querystring: putQuery,
    headers: conditionHeaders,
    body: {
      content: {
        'application/json': { schema: ref(RuleSetDefinition) },
        'application/octet-stream': { schema: RawBytes },
      },
    },
    response: {
      200: taggedAnswer('Replaced.', RuleSetInfo),
      201: taggedAnswer('Created.', RuleSetInfo),
      ...problems(
        'invalid_request',
        'ruleset_not_found',
        'ruleset_reserved',
        'precondition_failed',
        'limit_exceeded',
        'queue_full',
        'invalid_rules',
        'rules_too_costly',
      ),
    },
  };

  const preValidation = async (request: FastifyRequest, reply: FastifyReply): Promise<void> => {
    if (!isFile(request)) return;
    request.body = await bodies.read(reply, 'maxRuleFile', (body) => ({
      body,
      memoryBytes: RULES_GROWTH * body.length,
    }));
  };
  const options = { schema: put, config: { ...SCOPED, rawBody: true }, onRequest: checkBodyType, preValidation };
  app.put('/rulesets/:name', options, async (request, reply) => {
    const { query, body } = request;
    const { name } = request.params;
    const precondition = preconditionOf(request, 'rule set');
    const signal = whileConnected(reply);
    const view = request.caller!;
    const scope = scopeOf(ruleSets.writableName(name, view));
    const source = await sourceOf(query, body, (bytes, format) =>
      ruleSets.resolve([{ name, bytes, format }], { scope }, signal),
    );
    const { info, isNew } = await ruleSets.put(name, view, source, query, precondition, signal);
    return sendTagged(reply, isNew ? 201 : 200, info);
  });
};

/** `format` decides how the body is read, since `curl --data-binary` and its like send any content type. */
const isFile = (request: FastifyRequest): boolean => 'format' in (request.query as object);

async function checkBodyType(request: FastifyRequest): Promise<void> {
  const type = request.declaredType;
  if (isFile(request) ? /^multipart\//i.test(type) : !/^application\/json\b/i.test(type)) {
    const advice = 'Send JSON as `application/json`, or a rule file as the raw body with `?format=`.';
    throw new ServiceError('unsupported_media_type', advice);
  }
  if (!isFile(request)) request.headers = { 'content-type': 'application/json' };
}

async function sourceOf(
  query: Static<typeof putQuery>,
  body: unknown,
  resolve: (file: Uint8Array, format: RuleFormat) => Promise<RuleSource>,
): Promise<RuleSource> {
  const { format, caseInsensitive = false, bytes = false, wholeWord = false } = query;
  const file = body as Buffer;
  if (format && isList(format)) return { file, format, flags: { caseInsensitive, bytes, wholeWord } };
  const stray = Object.keys(matchFlags).find((name) => name in query);
  if (stray) {
    const place = format ? `in ${format} rules, the regex says it` : 'in JSON, set it on each rule';
    throw new ServiceError('invalid_request', `\`?${stray}\` is for files with a rule a line: ${place}.`);
  }
  if (format) return resolve(file, format);
  const definition = body as Static<typeof RuleSetDefinition>;
  if (definition.partial) throw new ServiceError('invalid_request', `The set cannot be stored: ${ONE_PAGE}.`);
  if (!definition.rules) throw new ServiceError('invalid_request', 'body must have `rules` or `extends`.');
  return definition.rules;
}
