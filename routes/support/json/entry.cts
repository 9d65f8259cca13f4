/** CommonJS, for the same reason as `src/compiler/entry.cts`. */
import type { Problem } from '../../../src/base/errors.js';
import type { ParseTask } from './thread.js';

const thread = import('./thread.js');

export = async (task: ParseTask): Promise<Problem | undefined> => (await thread).default(task);
