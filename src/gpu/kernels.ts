/** Compiles the shaders. They read a rule set from tables, so one pipeline per stage serves every set. */
import { readPackageFile } from '../package-files.js';
import * as layout from '../rules/tables/layout.js';
import { GPUShaderStage } from './device.js';

export const WORKGROUP_SIZE = 64;
/** The positions that a filter lane tests at a time: one bit of a word each. */
export const FILTER_BYTES = 32;

const STAGES = ['filter', 'dense', 'verify', 'locate'] as const;
export type Stage = (typeof STAGES)[number];

/** In the order of the bindings in `common.wgsl`. */
const BINDINGS = ['uniform', 'read-only-storage', 'read-only-storage', 'storage', 'storage', 'storage'] as const;

export interface Kernels {
  readonly bindings: GPUBindGroupLayout;
  readonly pipelines: Readonly<Record<Stage, GPUComputePipeline>>;
}

export async function compileKernels(device: GPUDevice): Promise<Kernels> {
  const constants = Object.entries({ ...layout, WORKGROUP_SIZE, FILTER_BYTES })
    .map(([name, value]) => `const ${name} = ${value}u;\n`)
    .join('');
  const bindings = device.createBindGroupLayout({
    entries: BINDINGS.map((type, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer: { type } })),
  });
  const pipelineLayout = device.createPipelineLayout({ bindGroupLayouts: [bindings] });
  const compiling = STAGES.map(async (label) => {
    const code = readPackageFile(`shaders/${label}.wgsl`) + readPackageFile('shaders/common.wgsl') + constants;
    const compute = { module: device.createShaderModule({ label, code }) };
    return [label, await device.createComputePipelineAsync({ label, layout: pipelineLayout, compute })] as const;
  });
  return { bindings, pipelines: Object.fromEntries(await Promise.all(compiling)) as Kernels['pipelines'] };
}
