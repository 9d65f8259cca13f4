/**
 * Loaded with `--require` into every thread and process of the service, to tell what cannot be seen from outside: the
 * heap after a collection, and the buffers that were made on the device and not destroyed. It only acts when asked.
 * As an ES module, it would itself stay open in a thread that is ended while it loads.
 */
const { readFileSync, renameSync, writeFileSync } = process.getBuiltinModule('node:fs');
const path = process.getBuiltinModule('node:path');
const { isMainThread, threadId } = process.getBuiltinModule('node:worker_threads');

export interface Question {
  readonly id: number;
  /** Puts `Date.now` ahead, so that what the service frees after minutes of idleness need not be waited for. */
  readonly skipMs: number;
}

export interface Answer {
  readonly id: number;
  readonly isHttpThread: boolean;
  readonly heapBytes: number;
  readonly deviceBuffers: number;
}

const POLL_MS = 200;
const folder = process.env.SOAK_PROBES!;
const isOwner = path.basename(path.dirname(process.argv[1] ?? '')) === 'gpu';
const buffers = new Set<GPUBuffer>();
const realNow = Date.now.bind(Date);
let answered = 0;

async function countBuffers(): Promise<void> {
  const classes = (await import('webgpu')).globals as Pick<typeof globalThis, 'GPUDevice' | 'GPUBuffer'>;
  const create = Reflect.get(classes.GPUDevice.prototype, 'createBuffer');
  const destroy = Reflect.get(classes.GPUBuffer.prototype, 'destroy');
  classes.GPUDevice.prototype.createBuffer = function (descriptor) {
    const buffer = create.call(this, descriptor);
    buffers.add(buffer);
    return buffer;
  };
  classes.GPUBuffer.prototype.destroy = function () {
    buffers.delete(this);
    destroy.call(this);
  };
}

function answer(): void {
  const { id, skipMs } = JSON.parse(readFileSync(path.join(folder, 'question'), 'utf8')) as Question;
  if (id === answered) return;
  answered = id;
  if (skipMs > 0) Date.now = () => realNow() + skipMs;
  // The first collection only lets finalizers run.
  for (let pass = 0; pass < 2; pass++) globalThis.gc!();
  const found: Answer = {
    id,
    isHttpThread: isMainThread && !isOwner,
    heapBytes: process.memoryUsage().heapUsed,
    deviceBuffers: buffers.size,
  };
  const draft = path.join(folder, `${process.pid}-${threadId}`);
  writeFileSync(draft, JSON.stringify(found));
  renameSync(draft, `${draft}.json`);
}

if (isOwner) void countBuffers();
setInterval(answer, POLL_MS).unref();
