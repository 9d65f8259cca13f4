/** What a compiler thread runs. */
import { ServiceError, toProblem } from '../base/errors.js';
import { restTimer } from '../base/rest.js';
import type { CompileReply, CompileTask } from '../protocol/compiler.js';
import { storedDefinition, type Compiled } from '../rules/compile.js';
import { readRuleFiles } from '../rules/read-file.js';
import { fileSource, type JsonSource } from '../rules/source.js';
import { compileCached } from './cache.js';

const untilRest = restTimer();

function perform(task: CompileTask): Compiled | JsonSource {
  if (task.type === 'compile') return compileCached(task.request, task.cacheDir);
  const { files, base, limits } = task;
  return fileSource(readRuleFiles(files, { defaultBase: () => base && storedDefinition(base, limits) }));
}

export default function answer(task: CompileTask): CompileReply {
  try {
    return { type: 'result', result: perform(task) };
  } catch (error) {
    // An error loses its class and fields between threads.
    if (error instanceof ServiceError) return { type: 'problem', problem: toProblem(error) };
    throw error;
  } finally {
    untilRest.refresh();
  }
}
