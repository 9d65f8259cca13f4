/**
 * Piscina loads its file with `require`, and Node.js 20 aborts the process if a thread is ended while it requires an
 * ES module. So the file is CommonJS, and imports the rest.
 */
import type { CompileReply, CompileTask } from '../protocol/compiler.js';

const thread = import('./thread.js');

export = async (task: CompileTask): Promise<CompileReply> => (await thread).default(task);
