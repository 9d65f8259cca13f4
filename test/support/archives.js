// Builds small archives, including ones that no real program would write.
import { crc32, deflateRawSync } from 'node:zlib';
import { bytesOf } from './requests.js';

/** Little-endian fields, each `[bytes, value]`. */
function fields(...pairs) {
  return bytesOf(
    ...pairs.map(([length, value]) => {
      const field = Buffer.alloc(8);
      field.writeBigUInt64LE(BigInt(value));
      return field.subarray(0, length);
    }),
  );
}

/** `size` may be the field's own bytes. `padding` follows the data. */
export function tarEntry(name, content = '', { type = '0', size, magic = 'ustar\x0000', padding = '', ...text } = {}) {
  const data = Buffer.from(content);
  const header = Buffer.alloc(512);
  header.write(name, 0, 100);
  header.write('0000644\0', 100);
  Buffer.from(size ?? data.length.toString(8).padStart(11, '0')).copy(header, 124);
  header.write(`        ${type}${text.link ?? ''}`, 148);
  header.write(`${magic}${text.user ?? ''}`, 257);
  const sum = header.reduce((total, byte) => total + byte);
  header.write(`${sum.toString(8).padStart(6, '0')}\0`, 148);
  return bytesOf(header, data, Buffer.concat([Buffer.from(padding)], -data.length & 511));
}

export const tarOf = (...entries) => bytesOf(...entries, Buffer.alloc(1024));

/**
 * An entry is `{ name, content, method, flags, descriptor, crc, extra, comment, gap, central }`. `descriptor` is
 * `{ isWide, isSigned }`, `gap` follows the member, and `central` lists what its directory entries say differently.
 */
export function zipOf(entries, comment = '') {
  const [locals, centrals] = [[], []];
  let offset = 0;
  for (const {
    name,
    content = '',
    method = 8,
    descriptor,
    extra = '',
    gap = '',
    central = [{}],
    ...entry
  } of entries) {
    const plain = Buffer.from(content);
    const data = method === 8 ? deflateRawSync(plain) : plain;
    const flags = (entry.flags ?? 0) | (descriptor ? 8 : 0);
    const sums = (width) => fields([4, entry.crc ?? crc32(plain)], [width, data.length], [width, plain.length]);
    const common = (stated, name) =>
      bytesOf(
        fields([2, 20], [2, flags], [2, method], [4, 0]),
        stated,
        fields([2, Buffer.from(name).length], [2, extra.length]),
      );
    const after = descriptor ? bytesOf(descriptor.isSigned ? 'PK\x07\x08' : '', sums(descriptor.isWide ? 8 : 4)) : '';
    locals.push(
      bytesOf('PK\x03\x04', common(descriptor ? Buffer.alloc(12) : sums(4), name), name, extra, data, after, gap),
    );
    for (const listed of central.map((changes) => ({ name, offset, comment: entry.comment ?? '', ...changes }))) {
      const rest = fields([2, listed.comment.length], [8, 0], [4, listed.offset]);
      centrals.push(
        bytesOf('PK\x01\x02\x14\0', common(sums(4), listed.name), rest, listed.name, extra, listed.comment),
      );
    }
    offset += locals.at(-1).length;
  }
  const directory = Buffer.concat(centrals);
  const counts = [2, centrals.length];
  const end = fields([4, 0], counts, counts, [4, directory.length], [4, offset], [2, comment.length]);
  return bytesOf(Buffer.concat(locals), directory, 'PK\x05\x06', end, comment);
}

/** Bytes that do not compress, the same each time, with no letter in them. */
export function noise(length) {
  let state = 1;
  return Buffer.alloc(length).map(() => 0x80 | ((state = (Math.imul(state, 1103515245) + 12345) >>> 0) >>> 25));
}
