import type { Problem, RuleError } from './types.js';

/** The server, or a proxy before it, answered with an error. */
export class ApiError extends Error {
  override name = 'ApiError';
  readonly status: number;
  /** The problem's stable code, or `http_STATUS` for an answer that is not a problem. */
  readonly code: string;
  /** What is wrong with each bad rule. */
  readonly errors: RuleError[];

  constructor(
    readonly problem: Problem,
    /** From `Retry-After`. */
    readonly retryAfterMs?: number,
    /** From `X-Request-Id`: what to look for in the service's log. */
    readonly requestId?: string,
  ) {
    const { status, code, detail, errors = [] } = problem;
    const details = [detail, ...errors.map(({ ruleId, message }) => `${ruleId}: ${message}.`)];
    super(`The server answered ${status}: ${details.join(' ')}`);
    this.status = status;
    this.code = code;
    this.errors = errors;
  }
}

/** No whole answer came: the server cannot be reached, or the connection broke. */
export class ConnectionError extends Error {
  override name = 'ConnectionError';
}

/** A stream ended without its summary, so the events that came are not all there are. */
export class IncompleteStreamError extends ConnectionError {
  override name = 'IncompleteStreamError';

  constructor(
    /** The `seq` of the last event delivered. A job's stream can go on `after` it. */
    readonly lastSeq: number,
    options?: ErrorOptions,
  ) {
    super("The server's answer ended without a summary, so the scan is not complete", options);
  }
}

/** The answer is not one of this API's, as when the URL is another service's. */
export class ProtocolError extends Error {
  override name = 'ProtocolError';
}

export async function refusalOf(response: Response): Promise<ApiError> {
  const { status, statusText, headers } = response;
  const body = (await response.json().catch(() => undefined)) as Partial<Problem> | null | undefined;
  const title = statusText || `HTTP ${status}`;
  const fallback = { type: 'about:blank', title, code: `http_${status}`, detail: title };
  const problem = { ...fallback, ...(typeof body?.detail === 'string' && body), status };
  return new ApiError(problem, delayOf(headers.get('retry-after')), headers.get('x-request-id') ?? undefined);
}

/** The header holds seconds or a date. */
function delayOf(retryAfter: string | null): number | undefined {
  if (!retryAfter) return undefined;
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** `fetch` says only that it failed, and keeps the reason as the cause. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.cause instanceof Error) return reasonOf(error.cause);
  return error.message || ((error as { code?: string }).code ?? error.name);
}
