/** Every error that a caller can see: a stable code, its HTTP status and its title. */
export const ERRORS = {
  invalid_request: [400, 'The request is not valid'],
  upload_cut: [400, 'The upload ended early'],
  unauthorized: [401, 'A valid API key is needed'],
  forbidden: [403, "The key's role does not allow this"],
  host_forbidden: [403, 'The Host is not allowed'],
  origin_forbidden: [403, 'The Origin is not allowed'],
  path_forbidden: [403, 'The path is outside the roots'],
  bucket_forbidden: [403, 'The bucket is not listed'],
  not_found: [404, 'No such route'],
  ruleset_not_found: [404, 'No such rule set'],
  job_not_found: [404, 'No such job'],
  dataset_not_found: [404, 'No such dataset'],
  not_acceptable: [406, 'No acceptable result format'],
  timeout: [408, 'The scan passed its deadline'],
  request_timeout: [408, 'The request came too slowly'],
  ruleset_reserved: [409, 'The rule set name is reserved'],
  ruleset_in_use: [409, 'Another rule set extends this one'],
  precondition_failed: [412, 'If-Match or If-None-Match does not hold'],
  limit_exceeded: [413, 'A limit was passed'],
  spool_full: [413, 'The spool limit was passed'],
  unsupported_media_type: [415, 'The body has an unsupported type or encoding'],
  invalid_rules: [422, 'Some rules are not valid'],
  rules_too_costly: [422, 'The rules cost too much to compile'],
  not_redactable: [422, 'Some of the input could not be searched'],
  idempotency_key_reused: [422, 'The Idempotency-Key was used for another request'],
  queue_full: [429, 'Too many scans and jobs are waiting'],
  rate_limited: [429, 'The rate limit was passed'],
  headers_too_large: [431, 'The headers are too large'],
  overflow: [422, 'A number is too large for the launch policy'],
  invalid_limits: [422, 'A launch limit is zero'],
  budget_exceeded: [422, 'The device memory budget is too small'],
  cancelled: [499, 'The scan was cancelled'],
  internal: [500, 'Internal error'],
  worker_failed: [500, 'A worker could not do the work'],
  unavailable: [503, 'The service cannot scan now'],
  disk_error: [507, 'The disk cannot be written'],
} as const satisfies Record<string, readonly [number, string]>;

export type ErrorCode = keyof typeof ERRORS;

export interface RuleError {
  ruleId: string;
  /** In UTF-8 bytes from the start of the pattern. */
  offset: number;
  message: string;
  /** The flag of the limit that the rule passes, if that is its fault. */
  limit?: string;
}

/** RFC 9457 problem details. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  code: ErrorCode;
  detail: string;
  errors?: RuleError[];
}

/** Its message goes to the caller and the log, so it never holds scanned bytes. */
export class ServiceError extends Error {
  override name = 'ServiceError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly errors?: RuleError[],
  ) {
    super(message);
  }
}

/** Anything unforeseen becomes `internal`, without its details. */
export function toProblem(error: unknown): Problem {
  const { code, message, errors } =
    error instanceof ServiceError ? error : new ServiceError('internal', 'The cause is in the service log.');
  const [status, title] = ERRORS[code];
  return { type: `urn:hitstream:error:${code}`, title, status, code, detail: message, ...(errors && { errors }) };
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** Runs `work`. If it fails, the error says `what` failed, and then why. */
export function explaining<T>(what: string, work: () => T, reasonOf = (error: unknown) => asError(error).message): T {
  try {
    return work();
  } catch (error) {
    throw new Error(`${what}: ${reasonOf(error)}`, { cause: error });
  }
}
