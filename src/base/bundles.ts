/**
 * Node.js takes about a millisecond to load each module, which would be a third of a small scan's time. So the build
 * also joins the modules of these entry points.
 *
 * Those that load nothing late are CommonJS, which a thread starts sooner. The compiler's and 7-Zip's must be, since
 * they may be ended at any moment. On Node.js 20, a thread that is ended while it imports ES modules leaves their files
 * open, and one that is ended while it requires them aborts the process.
 */
export const ENTRY_POINTS = {
  'program.js': 'cli/program.js',
  'input.js': 'inputs/thread/main.js',
  'worker.cjs': 'cpu/worker.js',
  'render.cjs': 'render/thread.js',
  'compiler.cjs': 'compiler/thread.js',
  'seven-zip.cjs': 'inputs/archives/seven-zip/main.js',
  'database.cjs': 'service/store/database-thread.js',
};

export const bundleOf = (name: keyof typeof ENTRY_POINTS): URL => new URL(`../../bundles/${name}`, import.meta.url);
