// The HTTP thread plans with `layOut` and `lengthOf`. A worker that placed a file elsewhere would miss its hits.
import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import { layOut, lengthOf } from '../../dist/src/protocol/batch-layout.js';
import { slotsOf } from '../../dist/src/worker/slots.js';
import { executorFor, listPieceOf, pieceOf } from '../support/executor.js';

const { set, options } = executorFor([{ id: 'r', literal: 'needle' }], { allow: [{ paths: ['excluded$'] }] });
const matching = options();
const files = fc.array(fc.record({ size: fc.nat(600), name: fc.constantFrom('a', 'b', 'excluded') }), { minLength: 1 });
const range = fc.record({ start: fc.nat(9000), length: fc.nat(600), margin: fc.nat(600), isFinal: fc.boolean() });
const batches = fc.tuple(fc.array(fc.oneof(files, range), { minLength: 1 }), fc.constantFrom(32, 96, 256));

/** The task's pieces, and the same with a range for each file. */
function piecesOf(drawn) {
  const pieces = drawn.map((one) => {
    if (Array.isArray(one)) return listPieceOf('/folder', one, matching);
    const { start, length, margin, isFinal } = one;
    return pieceOf('.'.repeat(length + margin), matching, { offset: start, end: start + length, isFinal });
  });
  const ranges = drawn.flatMap((one, pieceIndex) => {
    if (!Array.isArray(one)) return { ...pieces[pieceIndex], pieceIndex, file: 0 };
    return one.map(({ name, size }, file) => ({ ...pieceOf('.'.repeat(size), matching), name, pieceIndex, file }));
  });
  return { pieces, ranges };
}

const isScanned = ({ name }) => name !== 'excluded';
const placeOf = ({ origin, trustedEnd, piece, pieceIndex = piece.pieceIndex, file = piece.file }) => [
  pieceIndex,
  file,
  origin,
  trustedEnd,
  piece.end,
];
const check = (property) => fc.assert(fc.property(batches, property), { seed: 7, numRuns: 300 });

await t.test("a batch's files lie where layOut puts them, and excluded ones take no room", async (t) => {
  t.doesNotThrow(() =>
    check(([drawn, segmentBytes]) => {
      const { pieces, ranges } = piecesOf(drawn);
      const expected = layOut(ranges.filter(isScanned), segmentBytes);
      const found = slotsOf(pieces, set, segmentBytes);
      deepStrictEqual(found.slots.map(placeOf), expected.slots.map(placeOf));
      deepStrictEqual([found.length, found.anchorEnd], [expected.length, expected.anchorEnd]);
      deepStrictEqual(
        found.ranges.map(({ origin, end }) => [origin, end]),
        expected.slots.map(({ origin, piece }) => [origin, piece.readableEnd]),
      );
      deepStrictEqual(lengthOf(pieces, segmentBytes), layOut(ranges, segmentBytes).length);
    }),
  );
});

await t.test("a block's files lie where layOut put them, and excluded ones are loaded but not scanned", async (t) => {
  t.doesNotThrow(() =>
    check(([drawn, segmentBytes]) => {
      const { pieces, ranges } = piecesOf(drawn);
      const { slots, length, anchorEnd } = layOut(ranges, segmentBytes);
      const places = slots.filter(({ piece }) => piece.file === 0);
      const contents = pieces.map(({ files, source, start, readableEnd }, i) => {
        const { origin } = places[i];
        return files
          ? { type: 'files', list: files, origin }
          : { type: 'range', source, origin, start, end: readableEnd };
      });
      const found = slotsOf(pieces, set, segmentBytes, { key: 'block', length, anchorEnd, places, contents });
      deepStrictEqual(found.slots.map(placeOf), slots.filter(({ piece }) => isScanned(piece)).map(placeOf));
      deepStrictEqual(
        found.ranges.map(({ origin, end }) => [origin, end]),
        slots.map(({ origin, piece }) => [origin, piece.readableEnd]),
      );
    }),
  );
});
