// For the roofline: the cheapest vector instructions, in chains that do not wait for each other.

const VECTORS = memory.data(160, 16);

/** Does 32 instructions a round. It stores the result, so that no work can be dropped. */
export function mixVectors(rounds: u32): void {
  const x = v128.load(VECTORS, 128);
  const y = v128.load(VECTORS, 144);
  let a = v128.load(VECTORS, 0);
  let b = v128.load(VECTORS, 16);
  let c = v128.load(VECTORS, 32);
  let d = v128.load(VECTORS, 48);
  let e = v128.load(VECTORS, 64);
  let f = v128.load(VECTORS, 80);
  let g = v128.load(VECTORS, 96);
  let h = v128.load(VECTORS, 112);
  for (let i: u32 = 0; i < rounds; i++) {
    a = v128.xor(i32x4.add(v128.xor(i32x4.add(a, x), y), y), x);
    b = v128.xor(i32x4.add(v128.xor(i32x4.add(b, x), y), y), x);
    c = v128.xor(i32x4.add(v128.xor(i32x4.add(c, x), y), y), x);
    d = v128.xor(i32x4.add(v128.xor(i32x4.add(d, x), y), y), x);
    e = v128.xor(i32x4.add(v128.xor(i32x4.add(e, x), y), y), x);
    f = v128.xor(i32x4.add(v128.xor(i32x4.add(f, x), y), y), x);
    g = v128.xor(i32x4.add(v128.xor(i32x4.add(g, x), y), y), x);
    h = v128.xor(i32x4.add(v128.xor(i32x4.add(h, x), y), y), x);
  }
  v128.store(VECTORS, v128.or(v128.or(v128.or(a, b), v128.or(c, d)), v128.or(v128.or(e, f), v128.or(g, h))));
}
