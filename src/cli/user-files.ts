/** Reads the files that flags name. */
import { readFileSync } from 'node:fs';
import { explaining } from '../base/errors.js';

export type ReadFile = (path: string, role: string) => Buffer;

/** `role` says what the file is for, such as "The baseline". */
export function readUserFile(path: string, role: string): Buffer {
  return explaining(`${role} ${path} cannot be read`, () => readFileSync(path), reasonOf);
}

/** Such as "no such file or directory", without the code before it and the call after it. */
export function reasonOf(error: unknown): string {
  const { message } = error as Error;
  return /^E[A-Z]+: ([^,]+),/.exec(message)?.[1] ?? message;
}
