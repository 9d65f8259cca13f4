/** Reads the files that flags name. */
import { readFileSync } from 'node:fs';

/** `role` says what the file is for, such as "The baseline". */
export function readUserFile(path: string, role: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new Error(`${role} ${path} cannot be read: ${reasonOf(error)}`, { cause: error });
  }
}

/** Such as "no such file or directory", without the code before it and the call after it. */
export function reasonOf(error: unknown): string {
  const { message } = error as Error;
  return /^E[A-Z]+: ([^,]+),/.exec(message)?.[1] ?? message;
}
