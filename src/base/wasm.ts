/** Starts WebAssembly code, which Node's typings leave to those of the browser. */
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: unknown };
};

const modules = new WeakMap<Uint8Array, object>();

/** Gives the exports of a new instance. For as long as `code` is kept, so is its optimised machine code. */
export function instantiate(code: Uint8Array, imports: object = {}): unknown {
  if (!modules.has(code)) modules.set(code, new WebAssembly.Module(code));
  return new WebAssembly.Instance(modules.get(code)!, imports).exports;
}

/** An `instantiateWasm` for a module that Emscripten built, so that its code is compiled once for all instances. */
export function instantiatorOf(code: Uint8Array): (imports: object, receive: (instance: object) => void) => void {
  const module = new WebAssembly.Module(code);
  return (imports, receive) => receive(new WebAssembly.Instance(module, imports));
}
