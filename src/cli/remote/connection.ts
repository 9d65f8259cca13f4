/** The client as the command line uses it, and what its refusals mean here. */
import { ApiError, Client, ConnectionError } from '../../client/node.js';

export function connect(url: string): Client {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Error('--server must be a URL such as http://127.0.0.1:8080');
  return new Client({ baseUrl: url, apiKey: process.env.HITSTREAM_API_KEY });
}

/** A server may hang up on too large a body before its 413 can be read, so a reset counts too. */
export function isTooLarge(error: unknown): boolean {
  if (error instanceof ApiError) return error.status === 413;
  const cause = error instanceof ConnectionError ? (error.cause as NodeJS.ErrnoException | undefined) : undefined;
  return cause?.code === 'EPIPE' || cause?.code === 'ECONNRESET';
}

export function isAdminOnly(error: unknown): boolean {
  return error instanceof ApiError && error.code === 'forbidden';
}

export function withAdvice(error: unknown): unknown {
  if (!(error instanceof ApiError) || error.status !== 401) return error;
  return new Error(`${error.message} (HITSTREAM_API_KEY sets the key)`, { cause: error });
}
