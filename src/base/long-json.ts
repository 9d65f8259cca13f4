/**
 * JSON with long lists, written and read on the HTTP thread in turns with other work. It is ordinary JSON, in which a
 * long list has a line for each slice, and an object around one has a line for each field.
 */
import { breather } from './breathe.js';
import { concatInTurns } from './buffers.js';

const ITEMS_PER_LINE = 100;

function isLong(value: unknown): value is object {
  if (Array.isArray(value)) return value.length > ITEMS_PER_LINE;
  return typeof value === 'object' && value !== null && Object.values(value).some(isLong);
}

function* linesOf(value: unknown, before = '', after = ''): Generator<string> {
  if (!isLong(value)) {
    yield before + JSON.stringify(value) + after;
  } else if (Array.isArray(value)) {
    yield `${before}[`;
    for (let first = 0; first < value.length;) {
      const slice = JSON.stringify(value.slice(first, (first += ITEMS_PER_LINE))).slice(1, -1);
      yield first < value.length ? `${slice},` : slice;
    }
    yield `]${after}`;
  } else {
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    yield `${before}{`;
    for (const [i, [name, field]] of fields.entries())
      yield* linesOf(field, `${JSON.stringify(name)}:`, i < fields.length - 1 ? ',' : '');
    yield `}${after}`;
  }
}

export async function encodeJson(value: object): Promise<Buffer> {
  const breathe = breather();
  const lines: Buffer[] = [];
  for (const line of linesOf(value)) {
    lines.push(Buffer.from(lines.length > 0 ? `\n${line}` : line));
    await breathe();
  }
  return concatInTurns(lines);
}

/** Reads what `encodeJson` or `JSON.stringify` wrote. */
export async function decodeJson<T>(json: Buffer): Promise<T> {
  const breathe = breather();
  const whole: T[] = [];
  const open: object[] = [whole];
  for (let start = 0; start < json.length; await breathe()) {
    const end = json.indexOf('\n', start) + 1 || json.length;
    const line = json.toString('utf8', start, (start = end)).trimEnd();
    if (line.startsWith(']') || line.startsWith('}')) {
      open.pop();
      continue;
    }
    const closing = line.endsWith('[') ? ']' : line.endsWith('{') ? '}' : '';
    const values = add(open.at(-1)!, line.endsWith(',') ? line.slice(0, -1) : line + closing);
    if (closing) open.push(values[0] as object);
  }
  if (open.length !== 1 || whole.length !== 1) throw new SyntaxError('The stored JSON is incomplete');
  return whole[0]!;
}

/** Adds the items or fields that are written in `text`, and gives their values. */
function add(parent: object, text: string): unknown[] {
  if (Array.isArray(parent)) {
    const items = JSON.parse(`[${text}]`) as unknown[];
    parent.push(...items);
    return items;
  }
  const fields = JSON.parse(`{${text}}`) as object;
  // Assigning would take a field named `__proto__` for the prototype.
  Object.defineProperties(parent, Object.getOwnPropertyDescriptors(fields));
  return Object.values(fields);
}
