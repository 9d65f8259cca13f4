import fc from 'fast-check';
import t from 'tap';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { Locator, segmentsOf } from '../../dist/src/worker/locator.js';

const SEGMENT_BYTES = 8;

/** A character counts where its first byte is. */
function distanceIn(bytes, start, end) {
  let [lines, columns] = [0, 0];
  for (const byte of bytes.subarray(start, end)) {
    if (byte === 0x0a) [lines, columns] = [lines + 1, 0];
    else if ((byte & 0xc0) !== 0x80) columns++;
  }
  return { lines, columns };
}

await t.test('jumps over counted segments give the distance that reading gives', async () => {
  const runs = fc.array(fc.tuple(fc.constantFrom('a', '\n', 'é', '€', 'ab\n'), fc.nat(400)), { minLength: 3 });
  const shares = fc.array(fc.nat(1000), { minLength: 3 });
  const property = fc.property(runs, shares, (drawn, [startShare, ...targets]) => {
    const bytes = Buffer.from(drawn.map(([text, count]) => text.repeat(count)).join(''));
    const segments = Uint32Array.from({ length: Math.floor(bytes.length / SEGMENT_BYTES) }, (_, i) => {
      const { lines, columns } = distanceIn(bytes, i * SEGMENT_BYTES, (i + 1) * SEGMENT_BYTES);
      return (lines << 16) | columns;
    });
    const start = Math.floor((bytes.length * startShare) / 1000);
    const counts = segmentsOf({ segments, segmentBytes: SEGMENT_BYTES }, 0, start, bytes.length);
    const locator = new Locator(Haystack.ofBytes(bytes), start, counts);
    return targets.every((share) => {
      const target = start + Math.floor(((bytes.length - start) * share) / 1000);
      const [found, expected] = [locator.moveTo(target), distanceIn(bytes, start, target)];
      return found.lines === expected.lines && found.columns === expected.columns;
    });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
