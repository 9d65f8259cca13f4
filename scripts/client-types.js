// The client's types for an OpenAPI document.
import openapiTS, { astToString } from 'openapi-typescript';

const HEADER = '// Generated from openapi.json by `npm run openapi`.\n';

export async function clientTypesOf(document) {
  // A request may leave out a field that has a default.
  return HEADER + astToString(await openapiTS(structuredClone(document), { defaultNonNullable: false }));
}
