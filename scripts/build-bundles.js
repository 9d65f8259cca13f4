// Writes dist/bundles from the compiled modules. Libraries stay in node_modules, and what is loaded late still is.
import { readFileSync, rmSync } from 'node:fs';
import { join, parse, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { ENTRY_POINTS } from '../dist/src/base/bundles.js';
import { FINGERPRINT } from '../dist/src/compiler/fingerprint.js';

const OUT = 'dist/bundles';

/** A module finds its files and threads from the place where it was compiled to. */
function withOwnUrl({ path }) {
  const own = `new URL(${JSON.stringify(relative(OUT, path).replaceAll(sep, '/'))}, import.meta.url).href`;
  return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', own) };
}

function setup({ onLoad, onResolve }) {
  // No module is imported for its effects, so one whose exports go unused is left out.
  onResolve({ filter: /^\./ }, ({ path, resolveDir }) => ({ path: join(resolveDir, path), sideEffects: false }));
  onLoad({ filter: /compiler.fingerprint\.js$/ }, () => ({ contents: `export const FINGERPRINT = '${FINGERPRINT}';` }));
  onLoad({ filter: /\.js$/ }, withOwnUrl);
}

/** Every thread parses its bundle, so blanks and comments go. Names stay, for stack traces. */
const OPTIONS = {
  bundle: true,
  platform: 'node',
  packages: 'external',
  minifyWhitespace: true,
  lineLimit: 120,
  plugins: [{ name: 'own-modules', setup }],
};

const COMMON_JS = {
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  define: { 'import.meta.url': 'bundleUrl' },
  banner: { js: `'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;` },
};

rmSync(OUT, { recursive: true, force: true });
for (const [file, path] of Object.entries(ENTRY_POINTS)) {
  const { name, ext } = parse(file);
  const format = ext === '.cjs' ? COMMON_JS : { format: 'esm', splitting: true, chunkNames: `${name}-[name]-[hash]` };
  await build({ ...OPTIONS, ...format, entryPoints: { [name]: `dist/src/${path}` }, outdir: OUT });
}
