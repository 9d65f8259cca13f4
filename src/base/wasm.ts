/** Starts WebAssembly code, which Node's typings leave to those of the browser. */
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: unknown };
};

/** Gives the exports of a new instance. */
export function instantiate(code: Uint8Array, imports: object = {}): unknown {
  return new WebAssembly.Instance(new WebAssembly.Module(code), imports).exports;
}

/** An `instantiateWasm` for a module that Emscripten built, so that its code is compiled once for all instances. */
export function instantiatorOf(code: Uint8Array): (imports: object, receive: (instance: object) => void) => void {
  const module = new WebAssembly.Module(code);
  return (imports, receive) => receive(new WebAssembly.Instance(module, imports));
}
