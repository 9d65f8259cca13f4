/** The messages between the HTTP thread and an input thread. Each belongs to the task with its `id`. */
import type { ErrorCode } from '../base/errors.js';
import type { ListTask, LookTask } from './listing.js';
import type { FromExtractor, ToExtractor, UnpackTask } from './unpacking.js';

export type Task = ListTask | LookTask | UnpackTask;
export type ToThread =
  | { readonly type: 'start'; readonly id: number; readonly task: Task }
  | { readonly type: 'continue'; readonly id: number; readonly message: ToExtractor };

export type FromThread =
  | { readonly type: 'ready' }
  | { readonly type: 'report'; readonly id: number; readonly report: FromExtractor }
  /** These two are a task's last message, after which it touches nothing that it was given. */
  | { readonly type: 'done'; readonly id: number; readonly results: readonly unknown[] }
  | { readonly type: 'failed'; readonly id: number; readonly code: ErrorCode | undefined; readonly message: string };
