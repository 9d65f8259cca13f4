// An ESLint rule: a part of the source imports only from parts below it, some packages belong to one part, and no
// chain of imports, of types either, leads back to where it began.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));

export const IMPORTS = {
  // From the top down. A part is a folder of src/ or src/service/, or routes/ or openapi/.
  layers: [
    ['cli'],
    ['routes', 'client'],
    ['service', 'service/access'],
    ['service/cluster'],
    ['service/jobs'],
    ['service/datasets'],
    ['service/store'],
    ['scan', 'compiler'],
    ['dispatch', 'gpu'],
    ['cpu'],
    ['worker', 'render', 'inputs'],
    ['formats'],
    ['protocol'],
    ['rules'],
    ['regex', 'policy'],
    ['base'],
  ],
  // Code of the HTTP thread reaches that of workers only through messages.
  only: {
    console: ['client'],
    client: ['openapi'],
    policy: [],
    dispatch: ['inputs', 'protocol', 'rules', 'policy', 'base'],
    scan: ['dispatch', 'inputs', 'render', 'protocol', 'rules', 'regex', 'base'],
  },
  packages: {
    fastify: ['routes'],
    '@fastify/': ['routes'],
    webgpu: ['gpu'],
    libsql: ['service/store'],
    '@nats-io/': ['service/cluster'],
    '@aws-sdk/': ['inputs'],
  },
};

/** `src/scan/window.ts` is in `scan`, `src/service/jobs/run.ts` in `service/jobs`, and `routes/scan.ts` in `routes`. */
function partOf(file) {
  const [top, folder, inner, ...rest] = relative(PROJECT, file).split(sep);
  if (top !== 'src') return top;
  return folder === 'service' && rest.length > 0 ? `service/${inner}` : folder;
}

function sourceOf(file, specifier) {
  const stem = resolve(dirname(file), specifier).replace(/\.js$/, '');
  return specifier.startsWith('.') ? [`${stem}.ts`, `${stem}.tsx`].find((path) => existsSync(path)) : undefined;
}

const knownImports = new Map();

function importsOf(file) {
  if (!knownImports.has(file)) {
    const { importedFiles } = ts.preProcessFile(readFileSync(file, 'utf8'));
    knownImports.set(
      file,
      importedFiles.flatMap(({ fileName }) => sourceOf(file, fileName) ?? []),
    );
  }
  return knownImports.get(file);
}

function circleOf(file, specifier) {
  const first = sourceOf(file, specifier);
  const ways = new Map(first ? [[first, [first]]] : []);
  for (const [reached, way] of ways) {
    if (reached === file) return `Import circle: ${[file, ...way].map((path) => relative(PROJECT, path)).join(' > ')}.`;
    for (const next of importsOf(reached)) if (!ways.has(next)) ways.set(next, [...way, next]);
  }
  return undefined;
}

function faultOf({ layers, only, packages }, file, specifier) {
  const from = partOf(file);
  if (!specifier.startsWith('.')) {
    const owners = Object.entries(packages).find(([name]) => specifier.startsWith(name))?.[1];
    return owners && !owners.includes(from) && `${specifier} is only for ${owners.join(' and ')}.`;
  }
  const to = partOf(resolve(dirname(file), specifier));
  if (to === from) return undefined;
  if (from in only)
    return !only[from].includes(to) && `${from} may import ${only[from].join(' and ') || 'nothing'}, not ${to}.`;
  const [own, other] = [from, to].map((part) => layers.findIndex((layer) => layer.includes(part)));
  if (own < 0 || other < 0)
    return `${own < 0 ? from : to} needs a place among the layers in scripts/import-direction.js.`;
  return other <= own && `${from} may not import ${to}, which is not below it.`;
}

export const importDirection = {
  meta: { type: 'problem', schema: [{ type: 'object' }] },
  create(context) {
    const check = (node) => {
      const specifier = node.source?.value;
      if (typeof specifier !== 'string') return;
      const { filename, options } = context;
      const message = faultOf(options[0], filename, specifier) || circleOf(resolve(filename), specifier);
      if (message) context.report({ node, message });
    };
    const kinds = [
      'ImportDeclaration',
      'ImportExpression',
      'ExportNamedDeclaration',
      'ExportAllDeclaration',
      'TSImportType',
    ];
    return Object.fromEntries(kinds.map((kind) => [kind, check]));
  },
};
