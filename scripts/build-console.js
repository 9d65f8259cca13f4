// Bundles the console into dist/console, with the licences of the libraries that end up in it.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const OUT = 'dist/console';
const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

rmSync(OUT, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['src/console/main.tsx', 'src/console/main.css'],
  outdir: OUT,
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  metafile: true,
  legalComments: 'none',
  banner: { js: '/*! Includes libraries whose licences are in licenses.txt. */' },
});
cpSync('src/console/public', OUT, { recursive: true });

const folders = new Set(Object.keys(metafile.inputs).flatMap((path) => PACKAGE_FOLDER.exec(path) ?? []));
const notices = [...folders].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} is bundled, but has no licence file`);
  return `${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}\n`;
});
writeFileSync(join(OUT, 'licenses.txt'), notices.join(`\n${'-'.repeat(80)}\n\n`));
