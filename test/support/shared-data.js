// Outside data is read in place from a `shared` folder beside the checkout. Tests that need it skip where it is absent.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const SHARED = process.env.SHARED_DIR ?? fileURLToPath(new URL('../../../shared', import.meta.url));

export const needsShared = { skip: !existsSync(join(SHARED, 'conformance')) && 'there is no ../shared data' };

export const readShared = (path, encoding) => readFileSync(join(SHARED, path), encoding);

export const linesOf = (text) => text.split('\n').filter(Boolean);
