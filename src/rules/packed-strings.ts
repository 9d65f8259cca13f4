/** Many strings in two flat arrays, which threads share and processes copy far faster than a million objects. */

export interface PackedStrings {
  /** UTF-8. */
  readonly bytes: Uint8Array;
  /** String `i` lies between bounds `i` and `i + 1`. */
  readonly bounds: Uint32Array;
}

export function packStrings(strings: readonly (string | Uint8Array)[]): PackedStrings {
  const bounds = sharedWords(strings.length + 1);
  strings.forEach((string, i) => (bounds[i + 1] = bounds[i]! + Buffer.byteLength(string)));
  const bytes = Buffer.from(new SharedArrayBuffer(bounds.at(-1)!));
  strings.forEach((string, i) => {
    if (typeof string === 'string') bytes.write(string, bounds[i]!);
    else bytes.set(string, bounds[i]);
  });
  return { bytes, bounds };
}

export function bytesAt({ bytes, bounds }: PackedStrings, index: number): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset + bounds[index]!, bounds[index + 1]! - bounds[index]!);
}

export function stringAt(packed: PackedStrings, index: number): string {
  return bytesAt(packed, index).toString();
}

export const stringCountOf = ({ bounds }: PackedStrings): number => bounds.length - 1;

export function sharedWords(length: number): Uint32Array {
  return new Uint32Array(new SharedArrayBuffer(4 * length));
}
