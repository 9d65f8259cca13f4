// An ESLint rule: a part of the source imports only from parts below it, and some packages belong to one part.
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));

export const IMPORTS = {
  // From the top down. A part is a folder or file of src/, or routes/ or openapi/.
  layers: [
    ['cli'],
    ['app', 'client'],
    ['routes'],
    ['service', 'access'],
    ['cluster', 'metrics'],
    ['jobs'],
    ['datasets', 'admission'],
    ['store', 'scanner'],
    ['queue'],
    ['gpu'],
    ['cpu'],
    ['work'],
    ['hits'],
    ['inputs', 'rules'],
    ['regex', 'policy'],
    ['limits'],
    ['errors', 'abort', 'in-parallel', 'search', 'package-files'],
  ],
  only: { console: ['client'], client: ['openapi'], policy: [] },
  packages: {
    fastify: ['routes', 'app'],
    '@fastify/': ['routes'],
    webgpu: ['gpu'],
    libsql: ['store'],
    '@nats-io/': ['cluster'],
    '@aws-sdk/': ['inputs'],
  },
};

/** `src/queue/lane.ts` is in `queue`, `src/limits.ts` in `limits`, and `routes/scan.ts` in `routes`. */
function partOf(file) {
  const [top, next] = relative(PROJECT, file).split(sep);
  return top === 'src' ? next.replace(/\.[jt]s$/, '') : top;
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
      const message = typeof specifier === 'string' && faultOf(context.options[0], context.filename, specifier);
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
