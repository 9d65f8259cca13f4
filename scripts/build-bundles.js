// Writes dist/bundles from the compiled modules. Libraries stay in node_modules, and what is loaded late still is.
import { readFileSync, rmSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { COMPILER_BUNDLE, ENTRY_POINTS } from '../dist/src/base/bundles.js';

const OUT = 'dist/bundles';

/** A module finds its files and threads from the place where it was compiled to. */
function withOwnUrl({ path }) {
  const own = `new URL(${JSON.stringify(relative(OUT, path).replaceAll(sep, '/'))}, import.meta.url).href`;
  return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', own) };
}

const COMMON = {
  bundle: true,
  platform: 'node',
  packages: 'external',
  plugins: [{ name: 'own-url', setup: ({ onLoad }) => onLoad({ filter: /\.js$/ }, withOwnUrl) }],
};

rmSync(OUT, { recursive: true, force: true });
for (const [name, path] of Object.entries(ENTRY_POINTS)) {
  await build({
    ...COMMON,
    entryPoints: { [name]: `dist/src/${path}` },
    outdir: OUT,
    chunkNames: `${name}-[name]-[hash]`,
    splitting: true,
    format: 'esm',
  });
}
await build({
  ...COMMON,
  entryPoints: ['dist/src/compiler/thread.js'],
  outfile: fileURLToPath(COMPILER_BUNDLE),
  format: 'cjs',
  define: { 'import.meta.url': 'bundleUrl' },
  banner: { js: `'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;` },
});
