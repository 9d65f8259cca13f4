// Checks a log against the SARIF 2.1.0 schema, as Microsoft ships it.
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';

const schema = { ...createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json') };
// These two name draft 4, which this Ajv does not read. The keywords that the schema uses have kept their meaning.
delete schema.$schema;
delete schema.id;
const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);

export const sarifErrorsOf = (log) => (validate(log) ? [] : validate.errors);

/** The one run of a valid log. */
export function runOf(t, log) {
  t.same(sarifErrorsOf(log), [], 'the log is valid');
  return log.runs[0];
}
