// Writes dist/bundles from the compiled modules. Libraries stay in node_modules, and what is loaded late still is.
import { readFileSync, rmSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { build } from 'esbuild';
import { ENTRY_POINTS } from '../dist/src/base/bundles.js';

const OUT = 'dist/bundles';

/** A module finds its files and threads from the place where it was compiled to. */
function withOwnUrl({ path }) {
  const own = `new URL(${JSON.stringify(relative(OUT, path).replaceAll(sep, '/'))}, import.meta.url).href`;
  return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', own) };
}

rmSync(OUT, { recursive: true, force: true });
for (const [name, path] of Object.entries(ENTRY_POINTS)) {
  await build({
    entryPoints: { [name]: `dist/src/${path}` },
    outdir: OUT,
    chunkNames: `${name}-[name]-[hash]`,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    plugins: [{ name: 'own-url', setup: ({ onLoad }) => onLoad({ filter: /\.js$/ }, withOwnUrl) }],
  });
}
