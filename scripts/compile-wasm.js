// Compiles the AssemblyScript in src/cpu into modules beside it, so that building and installing need no compiler but TypeScript's.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import * as layout from '../dist/src/rules/tables/layout.js';

const inCpuFolder = (name) => new URL(`../src/cpu/${name}`, import.meta.url);
export const MODULES = [
  { folder: 'assembly', constant: 'KERNEL_CODE', target: inCpuFolder('kernel-code.ts') },
  { folder: 'probe-assembly', constant: 'PROBE_CODE', target: inCpuFolder('probe-code.ts') },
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

function readSource(folder, name) {
  if (name === 'layout.ts') {
    const constants = Object.entries(layout).map(([key, value]) => `export const ${key}: u32 = ${value};`);
    return constants.join('\n');
  }
  return name.endsWith('.ts') ? readFileSync(inCpuFolder(`${folder}/${name}`), 'utf8') : null;
}

/** What a module's `target` should hold. */
export async function compileWasm({ folder, constant }) {
  let code;
  const readFile = (name) => readSource(folder, name);
  const writeFile = (_, bytes) => void (code = Buffer.from(bytes));
  const { error, stderr } = await asc.main(['index.ts', '-o', 'kernels.wasm', ...OPTIONS], { readFile, writeFile });
  if (error) throw new Error(`${error.message}\n${stderr}`);
  return [
    `// Generated from src/cpu/${folder} by scripts/compile-wasm.js.`,
    `export const ${constant}: string = '${code.toString('base64')}';`,
    '',
  ].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const module of MODULES) writeFileSync(module.target, await compileWasm(module));
