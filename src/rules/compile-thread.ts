/** The entry point of a compiler thread. */
import { parentPort } from 'node:worker_threads';
import { ServiceError, toProblem, type Problem } from '../errors.js';
import { compileRules, type Compiled, type CompileRequest } from './compile.js';

export type CompileReply = { compiled: Compiled } | { problem: Problem };

function answer(request: CompileRequest): CompileReply {
  try {
    return { compiled: compileRules(request) };
  } catch (error) {
    if (error instanceof ServiceError) return { problem: toProblem(error) };
    throw error;
  }
}

parentPort?.on('message', (request: CompileRequest) => parentPort?.postMessage(answer(request)));
