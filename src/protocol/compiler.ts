/** The messages to and from the compiler's threads. */
import type { Problem } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import type { Compiled, CompileRequest } from '../rules/compile.js';
import type { NamedFile } from '../rules/read-file.js';
import type { JsonSource, StoredSource } from '../rules/source.js';

export type CompileTask =
  | { readonly type: 'compile'; readonly request: CompileRequest; readonly cacheDir: string | undefined }
  | {
      readonly type: 'read';
      readonly files: readonly NamedFile[];
      readonly base: StoredSource | undefined;
      readonly limits: Limits;
    };

export type CompileReply =
  | { readonly type: 'result'; readonly result: Compiled | JsonSource }
  | { readonly type: 'problem'; readonly problem: Problem };
