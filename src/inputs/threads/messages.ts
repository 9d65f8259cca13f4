/** The messages between the main thread and an input thread. Each belongs to the task with its `id`. */
import type { ErrorCode } from '../../base/errors.js';
import type { Listing, ListTask } from '../folders/list.js';
import type { FromUnpacker, ToUnpacker, UnpackTask } from '../unpack/messages.js';

export type Task = ListTask | UnpackTask;
export type Report = FromUnpacker | { readonly kind: 'listed'; readonly listings: Listing[] };

export interface ToThread {
  readonly id: number;
  readonly message: Task | ToUnpacker;
}

/** A task's last message is `ended`, after which it touches nothing that it was given. */
export interface FromThread {
  readonly id: number;
  readonly message:
    Report | { readonly kind: 'ended'; readonly error?: { code: ErrorCode | undefined; message: string } };
}
