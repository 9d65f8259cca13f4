// Compiles the AssemblyScript in src into modules beside it, so that building and installing need no compiler but TypeScript's.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import * as fingerprint from '../dist/src/protocol/fingerprint.js';
import * as hitTable from '../dist/src/protocol/hit-table.js';
import * as tables from '../dist/src/rules/tables/layout.js';

const inSource = (name) => new URL(`../src/${name}`, import.meta.url);
/** A module imports the numbers in its `layout` from `./layout`. */
export const MODULES = [
  { folder: 'cpu/assembly', constant: 'KERNEL_CODE', target: inSource('cpu/kernel-code.ts'), layout: tables },
  { folder: 'cpu/probe-assembly', constant: 'PROBE_CODE', target: inSource('cpu/probe-code.ts') },
  {
    folder: 'render/assembly',
    constant: 'WRITER_CODE',
    target: inSource('render/writer-code.ts'),
    layout: { ...hitTable, ...fingerprint },
  },
];
/** The warning is about 64-bit addresses, which are not used. */
const OPTIONS = [
  '-O3',
  '--enable',
  'simd',
  '--runtime',
  'stub',
  '--noAssert',
  '--use',
  'abort=',
  '--disableWarning',
  '201',
];

function readSource({ folder, layout }, name) {
  if (name === 'layout.ts') {
    const numbers = Object.entries(layout).filter(([, value]) => typeof value === 'number');
    return numbers.map(([key, value]) => `export const ${key}: u32 = ${value};`).join('\n');
  }
  return name.endsWith('.ts') ? readFileSync(inSource(`${folder}/${name}`), 'utf8') : null;
}

/** What a module's `target` should hold. */
export async function compileWasm(module) {
  const { folder, constant } = module;
  let code;
  const readFile = (name) => readSource(module, name);
  const writeFile = (_, bytes) => void (code = Buffer.from(bytes));
  const { error, stderr } = await asc.main(['index.ts', '-o', 'kernels.wasm', ...OPTIONS], { readFile, writeFile });
  if (error) throw new Error(`${error.message}\n${stderr}`);
  return [
    `// Generated from src/${folder} by scripts/compile-wasm.js.`,
    `export const ${constant}: string = '${code.toString('base64')}';`,
    '',
  ].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const module of MODULES) writeFileSync(module.target, await compileWasm(module));
