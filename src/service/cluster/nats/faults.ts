/** Tells the failures of NATS apart. */
import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream';
import { errors } from '@nats-io/transport-node';
import { ServiceError } from '../../../base/errors.js';

const { StreamNotFound, ConsumerNotFound, StreamWrongLastSequence, StreamWrongLastSequenceUnknown } = JetStreamApiCodes;
const NO_ROOM = /insufficient (storage )?resources|resource limits exceeded|maximum (bytes|messages)|no space left/;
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
    if (NO_ROOM.test(error.message)) {
      return new ServiceError('disk_error', 'NATS has no room: delete jobs, or give JetStream more storage.');
    }
    const isAway = error.status === 503 || error.code === StreamNotFound || error.code === ConsumerNotFound;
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
  const code = error instanceof JetStreamApiError && error.code;
  return code === StreamWrongLastSequence || code === StreamWrongLastSequenceUnknown;
}
