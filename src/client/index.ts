/** `hitstream/client`. It needs only `fetch` and web streams; Node gets node.ts, which adds a transport. */
export type { Content, Upload, UploadFile } from './bodies.js';
export { Client, type Events, type RedactUploadOptions, type UploadOptions } from './client.js';
export { ApiError, ConnectionError, IncompleteStreamError, ProtocolError } from './errors.js';
export type { FollowOptions, RetryOptions } from './resume.js';
export type { ClientOptions, Fetch } from './transport.js';
export type * from './types.js';
