/** A valid zip file that unpacks to a thousand times its size. */
import { constants, crc32, deflateRawSync } from 'node:zlib';
import { MiB } from '../src/limits.js';

const MEMBER_MIB = 512;
const [VERSION, DEFLATED] = [20, 8];

/** Little-endian numbers, each with its width in bytes. */
function record(...fields: [value: number, width: number][]): Buffer {
  return Buffer.concat(
    fields.map(([value, width]) => {
      const bytes = Buffer.alloc(width);
      if (value > 0) bytes.writeUIntLE(value, 0, width);
      return bytes;
    }),
  );
}

export function* zipBomb(unpackedBytes: number): Generator<Uint8Array> {
  const zeros = Buffer.alloc(MiB);
  const block = deflateRawSync(zeros, { finishFlush: constants.Z_FULL_FLUSH });
  const data = Buffer.concat([...new Array<Buffer>(MEMBER_MIB).fill(block), deflateRawSync('')]);
  let crc = 0;
  for (let i = 0; i < MEMBER_MIB; i++) crc = crc32(zeros, crc);

  const count = Math.ceil(unpackedBytes / MiB / MEMBER_MIB);
  const entries: Buffer[] = [];
  let offset = 0;
  for (let i = 0; i < count; i++) {
    const name = Buffer.from(`zeros-${i}`);
    const method = record([VERSION, 2], [0, 2], [DEFLATED, 2], [0, 4]);
    const sizes = record([crc, 4], [data.length, 4], [MEMBER_MIB * MiB, 4], [name.length, 2], [0, 2]);
    const member = Buffer.concat([record([0x04034b50, 4]), method, sizes, name, data]);
    entries.push(record([0x02014b50, 4], [VERSION, 2]), method, sizes, record([0, 10], [offset, 4]), name);
    offset += member.length;
    yield member;
  }
  const directory = Buffer.concat(entries);
  yield directory;
  yield record([0x06054b50, 4], [0, 4], [count, 2], [count, 2], [directory.length, 4], [offset, 4], [0, 2]);
}
