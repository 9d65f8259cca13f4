/** The messages between the HTTP thread and an input thread. Each belongs to the task with its `id`. */
import type { ErrorCode } from '../base/errors.js';
import type { Listing, ListTask } from './listing.js';
import type { FromExtractor, ToExtractor, UnpackTask } from './unpacking.js';

export type Task = ListTask | UnpackTask;
export type Report = FromExtractor | { readonly type: 'listed'; readonly listings: Listing[] };

export type ToThread =
  | { readonly type: 'start'; readonly id: number; readonly task: Task }
  | { readonly type: 'continue'; readonly id: number; readonly message: ToExtractor };

export type FromThread =
  | { readonly type: 'ready' }
  | { readonly type: 'report'; readonly id: number; readonly report: Report }
  /** A task's last message, after which it touches nothing that it was given. */
  | { readonly type: 'ended'; readonly id: number; readonly error?: { code: ErrorCode | undefined; message: string } };
