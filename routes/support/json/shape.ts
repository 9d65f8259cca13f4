/** Refuses JSON that would cost too much to parse, by one pass over its bytes. */
import { ServiceError } from '../../../src/base/errors.js';
import { limitError, MAX_JSON_DEPTH, MAX_OBJECT_FIELDS, type Limits } from '../../../src/base/limits.js';

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** What is not JSON may pass. The parser then stops at its first fault, up to which the counts hold. */
export function checkShape(json: Buffer, limits: Limits): void {
  /** For each list or object that is open, how many values it has had. */
  const open: { readonly isObject: boolean; count: number }[] = [];
  let values = 0;
  /** Where the name of the top-level field in hand begins. */
  let field = 0;
  for (let i = 0; i < json.length; i++) {
    const byte = json[i];
    if (byte === QUOTE) {
      if (open.length === 1) field = i;
      for (i++; i < json.length && json[i] !== QUOTE; i++) if (json[i] === BACKSLASH) i++;
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      open.pop();
    } else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (byte !== COMMA && open.push({ isObject: byte === OPEN_OBJECT, count: 0 }) > MAX_JSON_DEPTH)
        throw new ServiceError('limit_exceeded', `The body is nested more than ${MAX_JSON_DEPTH} deep.`);
      const inner = open.at(-1);
      if (!inner) return;
      if (++values > limits.maxJsonValues) throw limitError(limits, 'maxJsonValues');
      if (++inner.count > MAX_OBJECT_FIELDS && inner.isObject)
        throw new ServiceError('limit_exceeded', `An object in the body has more than ${MAX_OBJECT_FIELDS} fields.`);
      const isOneTooMany = open.length === 2 && inner.count === limits.maxInputs + 1;
      if (isOneTooMany && json.toString('latin1', field, field + 8) === '"inputs"')
        throw limitError(limits, 'maxInputs');
    }
  }
}
