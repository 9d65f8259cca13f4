/** Grows the tables of automata that are built as they are used. */

/** `array`, or a longer copy of it if it is shorter than `length`. */
export function withRoom(array: Int32Array, length: number): Int32Array {
  if (length <= array.length) return array;
  const larger = new Int32Array(Math.max(length, 2 * array.length));
  larger.set(array);
  return larger;
}
