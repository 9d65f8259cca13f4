/** Parses a rule file or a feed in JSON. */
import type * as Jsonc from 'jsonc-parser';
import { lazyPackage } from '../base/lazy.js';
import { decodeDocument } from './rule-text.js';

const jsonc = lazyPackage<typeof Jsonc>('jsonc-parser');

/** Throws a `SyntaxError` that says where the fault is, which the one from `JSON.parse` often does not. */
export function parseJsonFile(file: Uint8Array): unknown {
  const text = decodeDocument(file);
  try {
    return JSON.parse(text);
  } catch (cause) {
    const { printParseErrorCode, visit } = jsonc();
    const onError = (
      code: Jsonc.ParseErrorCode,
      _offset: number,
      _length: number,
      line: number,
      column: number,
    ): never => {
      const fault = printParseErrorCode(code)
        .replace('EOF', 'End')
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase();
      throw new SyntaxError(`line ${line + 1}, column ${column + 1}: ${fault}`, { cause });
    };
    try {
      visit(text, { onError }, { disallowComments: true });
    } catch (error) {
      // Any other is a stack that deep nesting has overflowed.
      if (error instanceof SyntaxError) throw error;
    }
    throw cause;
  }
}
