/** Writes zip files. */
import { constants, crc32, deflateRawSync } from 'node:zlib';
import { MiB } from '../src/base/limits.js';

const BOMB_MEMBER_MIB = 512;
const [VERSION, DEFLATED] = [20, 8];

interface Member {
  readonly name: string;
  readonly deflated: Buffer;
  readonly size: number;
  readonly crc: number;
}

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

function* zipChunks(members: readonly Member[]): Generator<Uint8Array> {
  const entries: Buffer[] = [];
  let offset = 0;
  for (const { deflated, size, crc, ...rest } of members) {
    const name = Buffer.from(rest.name);
    const method = record([VERSION, 2], [0, 2], [DEFLATED, 2], [0, 4]);
    const sizes = record([crc, 4], [deflated.length, 4], [size, 4], [name.length, 2], [0, 2]);
    const member = Buffer.concat([record([0x04034b50, 4]), method, sizes, name, deflated]);
    entries.push(record([0x02014b50, 4], [VERSION, 2]), method, sizes, record([0, 10], [offset, 4]), name);
    offset += member.length;
    yield member;
  }
  const directory = Buffer.concat(entries);
  yield directory;
  const count = members.length;
  yield record([0x06054b50, 4], [0, 4], [count, 2], [count, 2], [directory.length, 4], [offset, 4], [0, 2]);
}

export function zipOf(files: readonly { name: string; bytes: Buffer }[]): Buffer {
  const members = files.map(({ name, bytes }) => ({
    name,
    deflated: deflateRawSync(bytes),
    size: bytes.length,
    crc: crc32(bytes),
  }));
  return Buffer.concat([...zipChunks(members)]);
}

/** A valid file that unpacks to a thousand times its size. */
export function zipBomb(unpackedBytes: number): Generator<Uint8Array> {
  const zeros = Buffer.alloc(MiB);
  const block = deflateRawSync(zeros, { finishFlush: constants.Z_FULL_FLUSH });
  const deflated = Buffer.concat([...new Array<Buffer>(BOMB_MEMBER_MIB).fill(block), deflateRawSync('')]);
  let crc = 0;
  for (let i = 0; i < BOMB_MEMBER_MIB; i++) crc = crc32(zeros, crc);
  const size = BOMB_MEMBER_MIB * MiB;
  const length = Math.ceil(unpackedBytes / size);
  return zipChunks(Array.from({ length }, (_, i) => ({ name: `zeros-${i}`, deflated, size, crc })));
}
