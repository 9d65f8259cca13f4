import { NDJSON } from './server.js';

/** A streamed scan with hints. Adds `batches`, its telemetry events, and `spans`, its hits in order. */
export async function hintedScan(server, rules, inputs, hints, options) {
  const set = typeof rules === 'string' ? { ruleset: rules } : { rules };
  return withBatches(await server.call('POST', '/v1/scan', { ...set, inputs, hints, options }, NDJSON));
}

export function withBatches(answer) {
  const batches = answer.events?.filter((event) => event.type === 'telemetry');
  const spans = answer.hits?.map(({ start, end }) => [start, end]).sort(([a], [b]) => a - b);
  return { ...answer, batches, spans };
}

export const distinct = (items, read) => [...new Set(items.map(read))];

export const workersOf = (server) => server.service.backend.devices.flatMap((device) => [...device.pool.workers]);

export const ownerOf = (server) => server.service.backend.devices[0].owner;

/** Stops the GPU's owner until the returned function is called, so that work piles up. */
export function freezeOwner(server) {
  const { pid } = ownerOf(server);
  process.kill(pid, 'SIGSTOP');
  return () => process.kill(pid, 'SIGCONT');
}
