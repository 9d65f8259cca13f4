/** Refuses JSON that would cost too much to parse, by one pass over its bytes that allocates nothing. */
import { ServiceError } from '../../../src/base/errors.js';
import { limitError, MAX_JSON_DEPTH, type Limits } from '../../../src/base/limits.js';

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** What is not JSON may pass. The parser then stops at its first fault, up to which the counts hold. */
export function checkShape(json: Buffer, limits: Limits): void {
  let [depth, values, items] = [0, 0, 0];
  /** Where the name of the top-level field in hand begins. */
  let field = 0;
  for (let i = 0; i < json.length; i++) {
    const byte = json[i];
    if (byte === QUOTE) {
      if (depth === 1) field = i;
      for (i++; i < json.length && json[i] !== QUOTE; i++) if (json[i] === BACKSLASH) i++;
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      depth--;
    } else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (byte !== COMMA && ++depth > MAX_JSON_DEPTH)
        throw new ServiceError('limit_exceeded', `The body is nested more than ${MAX_JSON_DEPTH} deep.`);
      if (++values > limits.maxJsonValues) throw limitError(limits, 'maxJsonValues');
      if (depth !== 2) continue;
      items = byte === COMMA ? items + 1 : 1;
      if (items === limits.maxInputs + 1 && json.toString('latin1', field, field + 8) === '"inputs"')
        throw limitError(limits, 'maxInputs');
    }
  }
}
