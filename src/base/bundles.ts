/**
 * Node.js takes about a millisecond to load each module, which would be a third of a small scan's time. So the build
 * also joins the modules of these entry points into a few files each.
 */
export const ENTRY_POINTS = {
  program: 'cli/program.js',
  worker: 'cpu/worker.js',
  render: 'render/thread.js',
  input: 'inputs/thread/main.js',
};

export const bundleOf = (name: keyof typeof ENTRY_POINTS): URL => new URL(`../../bundles/${name}.js`, import.meta.url);

/**
 * CommonJS, since a compiler thread may be ended at any moment. On Node.js 20, one that is ended while it imports ES
 * modules leaves their files open, and one that is ended while it requires them aborts the process.
 */
export const COMPILER_BUNDLE = new URL('../../bundles/compiler.cjs', import.meta.url);
