import t from 'tap';
import { chunksOf } from '../../dist/src/inputs/spool/chunks.js';
import { Member } from '../../dist/src/inputs/unpack/member.js';
import { noise } from '../support/archives.js';
import { MiB } from '../support/requests.js';

await t.test('a member that begins within a block and is far ahead of its reader is copied exactly', async (t) => {
  const stored = noise(10 * MiB);
  const spool = { read: async (position, length) => stored.subarray(position, position + length), charge() {} };
  const member = new Member({ spool, drop() {}, onProgress() {} });
  member.append(100, MiB - 100);
  for (let position = MiB; position < stored.length; position += MiB) member.append(position, MiB);
  member.ended = true;
  const chunks = [];
  for await (const chunk of chunksOf(member, spool)) chunks.push(chunk);
  t.ok(Buffer.concat(chunks).equals(stored.subarray(100)));
});
