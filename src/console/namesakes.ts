/** Files from different folders can have one name. Rules may test it, so it is sent as it is, and only shown with a number. */

/** Gives what follows the name at each index: nothing, or such as ` (2)`. */
export function suffixesOf(names: readonly string[]): string[] {
  const seen = new Map<string, number>();
  const numbers = names.map((name) => seen.set(name, (seen.get(name) ?? 0) + 1).get(name)!);
  return names.map((name, index) => (seen.get(name)! > 1 ? ` (${numbers[index]!})` : ''));
}
