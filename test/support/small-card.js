// Loaded into a GPU's owner with `--import`: its card reports that it is full past CARD_BYTES, passes for
// hardware with CARD_IS_REAL, and refuses generated kernels with CARD_REFUSES_JIT.
if (process.argv[1]?.endsWith('owner.js')) {
  const { GPUAdapter, GPUBuffer, GPUDevice } = (await import('webgpu')).globals;
  const { createBuffer, popErrorScope } = GPUDevice.prototype;
  const { destroy } = GPUBuffer.prototype;
  const held = new Set();
  let isFull = false;

  GPUDevice.prototype.createBuffer = function (descriptor) {
    const buffer = createBuffer.call(this, descriptor);
    const bytes = [...held].reduce((total, { size }) => total + size, buffer.size);
    isFull = bytes > Number(process.env.CARD_BYTES);
    if (!isFull) held.add(buffer);
    return buffer;
  };
  GPUDevice.prototype.popErrorScope = function () {
    const error = isFull ? { message: 'out of memory' } : null;
    isFull = false;
    return popErrorScope.call(this).then((own) => own ?? error);
  };
  if (process.env.CARD_IS_REAL) {
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = function (descriptor) {
      const { vendor, device, description } = this.info;
      Object.defineProperty(this, 'info', { value: { vendor, device, description, isFallbackAdapter: false } });
      return requestDevice.call(this, descriptor);
    };
  }
  if (process.env.CARD_REFUSES_JIT) {
    const { createShaderModule } = GPUDevice.prototype;
    GPUDevice.prototype.createShaderModule = function ({ label, code }) {
      return createShaderModule.call(this, { label, code: label.endsWith('/jit') ? '?' : code });
    };
  }
  GPUBuffer.prototype.destroy = function () {
    held.delete(this);
    destroy.call(this);
  };
}
