import { tmpdir } from 'node:os';
import { PassThrough } from 'node:stream';
import t from 'tap';
import { DEFAULT_LIMITS as limits, MiB } from '../../dist/src/base/limits.js';
import { untilPast } from '../../dist/src/inputs/spool/chunks.js';
import { Spool } from '../../dist/src/inputs/spool/spool.js';
import { Upload } from '../../dist/src/inputs/uploads/upload.js';
import { HARDWARE_TUNING as tuning } from '../../dist/src/protocol/tuning.js';
import { buildSet } from '../../dist/src/rules/build-set.js';
import { Cutter } from '../../dist/src/scan/cutter.js';
import { matchOptionsOf } from '../../dist/src/scan/options.js';

await t.test('an upload that is held back is cut only where a whole margin follows', async (t) => {
  const spool = await Spool.open(tmpdir(), limits);
  const stream = new PassThrough();
  const content = new Upload(stream, { spool, limits, readAhead: MiB });
  t.teardown(() => (content.close(), spool.close()));
  stream.write(Buffer.alloc(1.5 * MiB, 'text '));
  await untilPast(content, 0);

  const set = buildSet([{ rules: [{ id: 'r', regex: '\\w{0,50}key' }] }]);
  const cutter = new Cutter(set, matchOptionsOf(set, {}, limits), tuning);
  const input = { name: 'upload', content };
  const { end, readableEnd } = cutter.cut(input, 0, Infinity);
  t.same([end, readableEnd], [content.length - tuning.marginBytes, content.length]);
  await new Promise((resolve) => (content.onChange = resolve));
  t.equal(cutter.cut(input, end, Infinity), undefined, 'however long it waits');
});
