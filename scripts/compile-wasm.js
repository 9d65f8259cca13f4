// Compiles src/cpu/assembly into src/cpu/kernel-code.ts, so that building and installing need no compiler but TypeScript's.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import * as layout from '../dist/src/rules/tables/layout.js';

export const TARGET = new URL('../src/cpu/kernel-code.ts', import.meta.url);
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

function readFile(name) {
  if (name === 'layout.ts') {
    const constants = Object.entries(layout).map(([key, value]) => `export const ${key}: u32 = ${value};`);
    return constants.join('\n');
  }
  return name.endsWith('.ts') ? readFileSync(new URL(`../src/cpu/assembly/${name}`, import.meta.url), 'utf8') : null;
}

/** What `TARGET` should hold. */
export async function compileWasm() {
  let code;
  const writeFile = (_, bytes) => void (code = Buffer.from(bytes));
  const { error, stderr } = await asc.main(['index.ts', '-o', 'kernels.wasm', ...OPTIONS], { readFile, writeFile });
  if (error) throw new Error(`${error.message}\n${stderr}`);
  return [
    '// Generated from src/cpu/assembly by scripts/compile-wasm.js.',
    `export const KERNEL_CODE: string = '${code.toString('base64')}';`,
    '',
  ].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(TARGET, await compileWasm());
