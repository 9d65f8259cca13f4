/** Where git is. It runs in the scanned folder, where Windows, or a `.` in `PATH`, would find a committed `git` first. */
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

let found: string | undefined;

export function gitProgram(): string {
  found ??= (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder.replaceAll('"', ''), process.platform === 'win32' ? 'git.exe' : 'git'))
    .find((path) => isAbsolute(path) && canRun(path));
  if (found === undefined) throw new Error('git cannot be run: it is in no folder of PATH');
  return found;
}

function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
