/** What a failed request means. The server's and the SDK's own words are never passed on: they can quote credentials. */
import { UnreadableError } from '../../protocol/source.js';

interface Thrown {
  readonly name?: string;
  readonly code?: unknown;
  readonly $metadata?: { readonly httpStatusCode?: number; readonly clockSkewCorrected?: boolean };
}

export class S3Failure extends UnreadableError {
  constructor(
    message: string,
    /** Only a `transient` one is worth another try. */
    readonly kind: 'transient' | 'missing' | 'denied' | 'other' = 'other',
  ) {
    super(message);
  }
}

export const CHANGED = 'The object changed after it was listed: scan it again.';

const BAD_CREDENTIALS = "S3 refused the service's credentials";
const WRONG_REGION = 'The bucket is in another region: set --s3-region';
const CAUSES = new Map([
  ['NoSuchBucket', 'There is no such bucket'],
  ['InvalidObjectState', 'The object is in an archive storage class: restore it first'],
  ['InvalidAccessKeyId', BAD_CREDENTIALS],
  ['SignatureDoesNotMatch', BAD_CREDENTIALS],
  ['InvalidToken', BAD_CREDENTIALS],
  ['ExpiredToken', "The service's credentials have expired"],
  ['RequestTimeTooSkewed', "The service's clock is too far from that of S3"],
  ['PermanentRedirect', WRONG_REGION],
  ['AuthorizationHeaderMalformed', WRONG_REGION],
]);

/** `permission` is the one that the request needs. */
export function failureOf(error: unknown, permission: string): S3Failure {
  if (error instanceof S3Failure) return error;
  const { name = '', code, $metadata: { httpStatusCode: status, clockSkewCorrected } = {} } = error as Thrown;
  if (name === 'CredentialsProviderError') {
    const advice = 'set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, give it a role, or use --s3-anonymous';
    return new S3Failure(`The service has no credentials for S3: ${advice}.`);
  }
  if (status === undefined) {
    return new S3Failure(`The connection to S3 failed (${wordIn(code) ?? wordIn(name) ?? 'no code'}).`, 'transient');
  }
  if (status < 300) return new S3Failure("The endpoint's answer was cut short, or is not that of S3.", 'transient');
  if (status === 412) return new S3Failure(CHANGED);

  const answer = `(${[status, wordIn(name)].join(' ').trim()})`;
  const isTransient =
    (status >= 500 && status !== 501) ||
    status === 408 ||
    status === 429 ||
    name === 'RequestTimeout' ||
    clockSkewCorrected;
  const cause = CAUSES.get(name);
  if (isTransient) return new S3Failure(`${cause ?? 'S3 failed'} ${answer}.`, 'transient');
  if (cause) return new S3Failure(`${cause} ${answer}.`);
  if (status === 404) return new S3Failure(`It is not there any more, or never was ${answer}.`, 'missing');
  if (status === 416) return new S3Failure(CHANGED);
  if (status === 401 || status === 403)
    return new S3Failure(`Access was denied: it takes ${permission} ${answer}.`, 'denied');
  return new S3Failure(`S3 refused the request ${answer}.`);
}

/** An error's code, if it looks like one and says something. */
function wordIn(code: unknown): string | undefined {
  return typeof code === 'string' && /^(?!Unknown|Error$)[A-Za-z][A-Za-z_.]{1,60}$/.test(code) ? code : undefined;
}
