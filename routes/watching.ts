import type { ServerResponse } from 'node:http';
import { Type } from 'typebox';
import { MiB } from '../src/base/limits.js';
import { ownerOf } from '../src/dispatch/origin.js';
import type { QueuedScan } from '../src/dispatch/queued-scan.js';
import { deviceStatus, kernelStatus } from '../src/dispatch/status.js';
import type { BatchTelemetry as Telemetry } from '../src/protocol/telemetry.js';
import { Output } from '../src/render/output.js';
import type { Access } from '../src/service/access/access.js';
import { REQUEST_ID } from '../src/service/access/request-id.js';
import { answer, ref } from './schemas/common.js';
import { TelemetryEvent } from './schemas/events.js';
import { DeviceList, KernelCache } from './schemas/watching.js';
import { visibleOwner } from './support/access.js';
import { onAnswered } from './support/connection.js';
import { ANY_KEY, type Routes } from './support/route.js';

/** A watcher with more than this unread misses events, which shows as a gap in `seq`. */
const MAX_UNREAD_BYTES = MiB;

export const watchingRoutes: Routes<{ access: Access }> = async (app, { service, access }) => {
  const { queue, metrics } = service;
  const { devices } = service.backend;

  const listDevices = {
    operationId: 'listDevices',
    summary: 'List the devices, with their memory and roofline',
    response: { 200: answer('Those in use.', DeviceList) },
  };
  app.get('/v1/devices', { schema: listDevices, config: ANY_KEY }, () => ({ devices: devices.map(deviceStatus) }));

  const cache = { 200: answer('The cache as it is now.', KernelCache) };
  const getKernels = { operationId: 'getKernels', summary: 'Read the kernel cache', response: cache };
  app.get('/v1/kernels', { schema: getKernels, config: ANY_KEY }, ({ caller }) => {
    const status = kernelStatus(devices);
    if (caller!.seesAll || !access.hasScopes) return status;
    // These are hashes of rules, against which guesses could be tried.
    const kernels = status.kernels.filter(({ id }) => id.endsWith('/interpreter'));
    return { ...status, kernels, hot: [], recompile: [], cold: [] };
  });

  const clearKernels = { operationId: 'clearKernels', summary: 'Clear the kernel cache', response: cache };
  app.delete('/v1/kernels', { schema: clearKernels }, async () => {
    await Promise.all(devices.map((device) => device.clearKernels()));
    return kernelStatus(devices);
  });

  const watch = {
    operationId: 'watchTelemetry',
    summary: "Follow every batch's telemetry",
    description: 'Only an admin sees the batches of other scopes.',
    response: {
      200: { description: 'One event a batch.', content: { 'text/event-stream': { schema: ref(TelemetryEvent) } } },
    },
  };
  const watchers = new Set<ServerResponse>();
  app.addHook('preClose', async () => watchers.forEach((response) => response.end()));
  app.get('/v1/telemetry', { schema: watch, config: ANY_KEY, exposeHeadRoute: false }, async (request, reply) => {
    const caller = request.caller!;
    const owner = await visibleOwner(request);
    reply.hijack();
    const headers = {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
      [REQUEST_ID]: request.id,
    };
    const response = reply.raw.writeHead(200, headers);
    const output = new Output('text/event-stream');
    const write = (text: string | Buffer): void => {
      if (!response.writableEnded && response.writableLength < MAX_UNREAD_BYTES) response.write(text);
    };
    const onBatch = (telemetry: Telemetry, scans: readonly QueuedScan[]): void => {
      const origins = scans.map(({ options }) => options.origin ?? {});
      // Scopes share no batch.
      if (!caller.seesAll && origins[0]!.sender?.scope !== caller.scope) return;
      const own = origins.filter(({ sender }) => owner === undefined || ownerOf(sender) === owner);
      const jobIds = [...new Set(own.flatMap(({ job }) => job ?? []))];
      const requestIds = [...new Set(own.flatMap(({ requestId }) => requestId ?? []))];
      write(output.telemetry({ ...telemetry, jobIds, requestIds }).take());
    };
    const heartbeat = setInterval(() => write(':\n\n'), service.limits.heartbeatInterval);
    response.flushHeaders();
    watchers.add(response);
    queue.on('batch', onBatch);
    onAnswered(reply, () => {
      clearInterval(heartbeat);
      queue.off('batch', onBatch);
      watchers.delete(response);
    });
  });

  const getMetrics = {
    operationId: 'getMetrics',
    summary: 'Read metrics for Prometheus',
    response: { 200: { description: 'The text format.', content: { 'text/plain': { schema: Type.String() } } } },
  };
  app.get('/metrics', { schema: getMetrics, config: ANY_KEY, logLevel: 'warn' }, async (_request, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );
};
