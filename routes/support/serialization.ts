/** Answers are written by their schemas, each compiled when it is first used: all together would double the start-up time. */
import fastJson from 'fast-json-stringify';
import type { FastifyInstance } from 'fastify';

type Serialize = (data: unknown) => string;

export function serializeLazily(app: FastifyInstance): void {
  app.setSerializerCompiler(({ schema }) => {
    let serialize: Serialize | undefined;
    const named = (): fastJson.Options => ({ schema: app.getSchemas() as Record<string, fastJson.Schema> });
    return (data) => (serialize ??= fastJson(schema as fastJson.AnySchema, named()) as Serialize)(data);
  });
}
