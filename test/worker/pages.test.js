import { mkdtempSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { SourceReader } from '../../dist/src/protocol/source.js';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { pagedLoaders, pagesWith } from '../../dist/src/worker/pages.js';

const text = Buffer.from(Uint32Array.from({ length: 100_000 }, (_, i) => Math.imul(i, 0x9e3779b1)).buffer);

function paged(start = 0, origin = 0, candidates = []) {
  const reads = [];
  const read = (from, target) => reads.push(text.copy(target, 0, from));
  const wanted = pagesWith(Uint32Array.from(candidates.flatMap((at) => [at, 0])), text.length);
  const loader = pagedLoaders(read, { start, end: text.length, isFinal: true }, origin, wanted);
  return { reads, haystacks: [0, 1].map(() => new Haystack(loader(), text.length, true)) };
}

await t.test('haystacks that share pages read the right bytes in any order', async () => {
  const spans = fc.array(fc.tuple(fc.nat(1), fc.integer({ min: 100, max: text.length }), fc.nat(30_000)));
  const positions = fc.array(fc.nat(text.length - 1), { size: 'large' });
  const property = fc.property(spans, fc.integer({ min: -5000, max: 5000 }), positions, (drawn, origin, candidates) => {
    const { haystacks } = paged(96, origin, candidates);
    return drawn.every(([which, start, length]) => {
      const end = Math.min(text.length, start + length);
      return haystacks[which].slice(start, end).equals(text.subarray(start, end));
    });
  });
  fc.assert(property, { seed: 1 });
});

await t.test('a lone hit costs one small read, and a long search few large ones', async (t) => {
  const { reads, haystacks } = paged();
  haystacks[0].slice(50_000, 50_100);
  t.same(reads, [2056]);
  haystacks[0].slice(100_000, text.length);
  t.ok(reads.length < 20, `${reads.length} reads`);
});

await t.test('two long searches that take turns each keep their own bytes', async (t) => {
  const { haystacks } = paged();
  haystacks[0].slice(0, 300_000);
  const wrong = [];
  for (let at = 300_000; at < text.length; at += 500)
    for (const [which, place] of [at, Math.min(at + 60_000, text.length - 1)].entries())
      if (haystacks[which].byteAt(place) !== text[place]) wrong.push(place);
  t.same(wrong, []);
});

await t.test('candidates that lie close together share a read', async (t) => {
  const candidates = [10_000, 13_000, 20_000, 200_000];
  const { reads, haystacks } = paged(0, 0, candidates);
  for (const at of candidates) t.equal(haystacks[0].byteAt(at), text[at]);
  t.equal(reads.length, 2);
  t.ok(reads[0] + reads[1] < 16_000, `${reads} bytes`);
});

await t.test('a small input costs one read', async (t) => {
  const { reads, haystacks } = paged(text.length - 10_000);
  for (const at of [text.length - 1, text.length - 10_000]) t.equal(haystacks[0].byteAt(at), text[at]);
  t.same(reads, [10_000]);
});

await t.test('an edit is noticed at the next read or, within checkOnce, at its end', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'pages-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'file');
  const reader = new SourceReader([]);
  for (const run of [(work) => reader.checkOnce(work), (work) => work()]) {
    writeFileSync(path, text);
    const { ino: inode, size, mtimeMs } = statSync(path);
    const read = () => reader.read({ kind: 'file', path, inode, size, mtimeMs }, 0, new Uint8Array(8));
    t.doesNotThrow(() => run(read));
    const editBetweenReads = () => {
      read();
      utimesSync(path, 1, 1);
      read();
    };
    t.throws(() => run(editBetweenReads), /edited during the scan/);
  }
});
