// `npm run reference`: writes docs/reference from the flags, the OpenAPI document, the errors and the built-in rules.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { ERRORS } from '../dist/src/base/errors.js';
import { addRedactCommand } from '../dist/src/cli/redact.js';
import { addRulesCommand } from '../dist/src/cli/rules.js';
import { addScanCommand } from '../dist/src/cli/scan.js';
import { addServeCommand } from '../dist/src/cli/serve.js';
import { BUILT_IN_SETS } from '../dist/src/rules/built-in/index.js';

const MARK = '<!-- Written by `npm run reference`. -->';
const { paths, components } = JSON.parse(readFileSync(new URL('../openapi/openapi.json', import.meta.url), 'utf8'));

const code = (text) => `\`${text}\``;
const cell = (text = '') => String(text).replaceAll('|', '\\|').replaceAll('\n', ' ');
const table = (heads, rows) =>
  rows.length > 0 && [heads, heads.map(() => '-'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n');
const page = (title, ...blocks) => `${[`# ${title}`, MARK, ...blocks.flat(Infinity)].filter(Boolean).join('\n\n')}\n`;

function flagRow({ flags, description, defaultValue, defaultValueDescription, argChoices }) {
  const [, meaning, described = ''] = /^(.*?)(?: \(default: (.*)\))?$/s.exec(description);
  const choices = argChoices ? ` (${argChoices.map(code).join(', ')})` : '';
  const text = meaning
    .replace(/--[a-z][a-z0-9-]*|\b[A-Z][A-Z0-9]*_[A-Z_]+\b/g, '`$&`')
    .replace(/^[a-z]/, (first) => first.toUpperCase());
  return [code(flags), defaultValueDescription ?? defaultValue ?? described, text + choices];
}

function commandBlocks(command, name) {
  if (command.commands.length > 0) return command.commands.map((own) => commandBlocks(own, `${name} ${own.name()}`));
  const headings = [...new Set(command.options.map(({ helpGroupHeading }) => helpGroupHeading))];
  const rowsOf = (heading) => command.options.filter((option) => option.helpGroupHeading === heading).map(flagRow);
  return [
    `## ${name}`,
    `${code(`${name} ${command.usage()}`)}: ${command.description()}`,
    headings.map((heading = '') =>
      table([heading.replace(/:$/, '') || 'Flag', 'Default', 'Meaning'], rowsOf(heading || undefined)),
    ),
  ];
}

function flagsPage() {
  const program = new Command();
  for (const add of [addServeCommand, addScanCommand, addRedactCommand, addRulesCommand]) add(program);
  return page(
    'Commands and flags',
    'Each flag is also a variable: `--max-spool` is `HITSTREAM_MAX_SPOOL`. A flag wins over its variable. A switch takes `true` or `false`, and `HITSTREAM_ROOT` separates folders as `PATH` does.',
    'Sizes take `KiB`, `MiB` and `GiB`, or `kB`, `MB` and `GB` for powers of 1,000. Times are milliseconds, or take `s`, `m`, `h` or `d`. Passing a limit gives an error that names its flag.',
    commandBlocks(program, 'hitstream'),
  );
}

function typeOf(schema = {}) {
  const name = schema.$ref?.split('/').at(-1);
  if (name) return `[${name}](#${name.toLowerCase()})`;
  const choices = schema.enum?.map(code) ?? (schema.anyOf ?? schema.oneOf)?.map(typeOf);
  return choices?.join(', ') ?? (schema.type === 'array' ? `list of ${typeOf(schema.items)}` : (schema.type ?? ''));
}

/** An upload's query takes these too, and the schemas have them already. */
const SHARED_FIELDS = ['ScanOptions', 'Hints'].flatMap((name) => Object.keys(components.schemas[name].properties));

const COMMON = paths['/healthz'].get.parameters;

const parameterTable = (parameters) =>
  table(
    ['Parameter', 'In', 'Type', 'Meaning'],
    parameters.map(({ name, in: place, schema, description }) => [code(name), place, typeOf(schema), description]),
  );

function routeBlocks(
  path,
  method,
  { operationId, summary, description = '', parameters = [], requestBody, responses },
) {
  const typesOf = (content = {}) => [...new Set(Object.values(content).map(({ schema }) => typeOf(schema)))];
  const named = (label, content) =>
    typesOf(content)
      .filter((type) => type.includes('['))
      .map((type) => `${label} ${type}.`);
  const answers = Object.entries(responses).flatMap(([status, { content }]) =>
    status < 300 ? named('It gives', content) : [],
  );
  const takesOptions = SHARED_FIELDS.every((field) => parameters.some(({ name }) => name === field));
  const own = parameters.filter(
    ({ name, description }) =>
      description && !COMMON.some((common) => common.name === name) && !(takesOptions && SHARED_FIELDS.includes(name)),
  );
  return [
    `### ${method.toUpperCase()} ${path}`,
    [
      `${summary} (${code(operationId)}).`,
      description,
      ...named('It takes', requestBody?.content),
      takesOptions && 'Its query takes [ScanOptions](#scanoptions) and [Hints](#hints).',
      ...new Set(answers),
    ]
      .filter(Boolean)
      .join(' '),
    parameterTable(own),
  ];
}

function schemaBlocks(name, schema) {
  const { description, properties = {}, required = [] } = schema;
  const rows = Object.entries(properties).map(([field, own]) => [
    required.includes(field) ? `**${code(field)}**` : code(field),
    typeOf(own),
    own.description,
  ]);
  return [`### ${name}`, description, table(['Field', 'Type', 'Meaning'], rows) || typeOf(schema)];
}

function apiPage() {
  return page(
    'API reference',
    'A running service has the same at `/docs` and `/openapi.json`. The name in brackets is the method of [the client](../client.md).',
    '## Routes',
    'Every route takes these:',
    parameterTable(COMMON),
    Object.entries(paths).map(([path, methods]) => Object.entries(methods).map((route) => routeBlocks(path, ...route))),
    '## Errors',
    table(
      ['Status', '`code`', 'Meaning'],
      Object.entries(ERRORS).map(([name, [status, title]]) => [status, code(name), title]),
    ),
    '## Schemas',
    'Fields in bold are always there.',
    Object.entries(components.schemas).map((schema) => schemaBlocks(...schema)),
  );
}

function rulesPage() {
  const rowsOf = (rules) =>
    rules
      .filter(({ skipReport }) => !skipReport)
      .map(({ id, severity, description }) => [code(id), severity, description]);
  return page(
    'Built-in rules',
    '`GET /v1/rulesets/{name}` gives their patterns and filters.',
    Object.entries(BUILT_IN_SETS).map(([name, { rules }]) => [
      `## ${name}`,
      table(['Rule', 'Severity', 'Finds'], rowsOf(rules)),
    ]),
  );
}

/** By path. */
export const referencePages = () => ({
  'docs/reference/api.md': apiPage(),
  'docs/reference/flags.md': flagsPage(),
  'docs/reference/built-in-rules.md': rulesPage(),
});

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const [path, text] of Object.entries(referencePages())) writeFileSync(path, text);
