/** The entry point of a compiler thread. */
import { parentPort } from 'node:worker_threads';
import { ServiceError, toProblem, type Problem } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import { compileCached } from './cache.js';
import { storedDefinition, type Compiled, type CompileRequest } from './compile.js';
import { readRuleFile, type RuleFormat } from './read-file.js';
import { fileSource, type JsonSource, type StoredSource } from './source.js';

export type CompileTask =
  | { request: CompileRequest; cacheDir: string | undefined }
  | { file: Uint8Array; format: RuleFormat; base: StoredSource | undefined; limits: Limits };

export type CompileReply = { result: Compiled | JsonSource } | { problem: Problem };

function perform(task: CompileTask): Compiled | JsonSource {
  if ('request' in task) return compileCached(task.request, task.cacheDir);
  const { file, format, base, limits } = task;
  return fileSource(readRuleFile(file, format, { defaultBase: () => base && storedDefinition(base, limits) }));
}

function answer(task: CompileTask): CompileReply {
  try {
    return { result: perform(task) };
  } catch (error) {
    if (error instanceof ServiceError) return { problem: toProblem(error) };
    throw error;
  }
}

parentPort?.on('message', (task: CompileTask) => parentPort?.postMessage(answer(task)));
parentPort?.postMessage('loaded');
