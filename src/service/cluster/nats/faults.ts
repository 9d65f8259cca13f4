/** Tells the failures of NATS apart. */
import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream';
import { errors } from '@nats-io/transport-node';
import { ServiceError } from '../../../base/errors.js';

// The numbers are those of the server's errors.json.
const { StreamNotFound, ConsumerNotFound, StreamWrongLastSequence } = JetStreamApiCodes;
/** The request was turned away untouched, and may pass in a moment. */
const PUT_OFF = [
  10007, // Not assigned to this server
  10009, // Not the leader
  10118, // The stream is offline
  10119, // The consumer is offline
  10163, // A new leader does not know the subject's last sequence yet
  10164, // "Wrong last sequence", but none was compared: another write to the subject is under way
  10167, // Too many requests
];
/** So is every error with status 503. */
const AWAY = [
  StreamNotFound,
  ConsumerNotFound,
  10041, // A fault of Raft
  10194, // The stream is offline, for a reason that it names
  10195, // The same for a consumer
];
/** The account's limit, and the server's resources, memory and storage. */
const NO_ROOM = [10002, 10023, 10028, 10047];
/** Any failure to store is 10077, so only its words tell. */
const STORE_IS_FULL = /maximum (bytes|messages)|no space left|disk quota exceeded/;
const NO_CONNECTION = [
  errors.TimeoutError,
  errors.RequestError,
  errors.NoRespondersError,
  errors.ConnectionError,
  errors.ClosedConnectionError,
];

/** Not the fault of the request that met it, which may be repeated. */
export class Outage extends ServiceError {
  constructor() {
    super('unavailable', "The cluster's NATS JetStream cannot be reached: try again.");
  }
}

/** An `Outage`, a `disk_error`, or the error as it is. */
export function asFault(error: unknown): unknown {
  if (error instanceof JetStreamApiError) {
    if (NO_ROOM.includes(error.code) || STORE_IS_FULL.test(error.message)) {
      return new ServiceError('disk_error', 'NATS has no room: delete jobs, or give JetStream more storage.');
    }
    const isAway = error.status === 503 || AWAY.includes(error.code) || isPutOff(error);
    return isAway ? new Outage() : error;
  }
  return lacksJetStream(error) || NO_CONNECTION.some((kind) => error instanceof kind) ? new Outage() : error;
}

export function lacksJetStream(error: unknown): boolean {
  // The library does not export this class.
  return (error as Error).name === 'JetStreamNotEnabled';
}

/** Whether a compare-and-set found another revision. */
export function isConflict(error: unknown): boolean {
  return error instanceof JetStreamApiError && error.code === StreamWrongLastSequence;
}

export function isPutOff(error: unknown): boolean {
  return error instanceof JetStreamApiError && PUT_OFF.includes(error.code);
}
