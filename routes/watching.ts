import type { ServerResponse } from 'node:http';
import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { MiB } from '../src/base/limits.js';
import { deviceStatus, kernelStatus } from '../src/dispatch/status.js';
import type { BatchTelemetry as Telemetry } from '../src/protocol/telemetry.js';
import { Output } from '../src/render/output.js';
import type { Service } from '../src/service/service.js';
import { problems, ref } from './schemas/common.js';
import { BatchTelemetry, DeviceList, KernelCache } from './schemas/watching.js';
import { ANY_KEY } from './support/access.js';
import { onAnswered } from './support/connection.js';

const tags = ['planning'];
/** A watcher with more than this unread misses events, which shows as a gap in `seq`. */
const MAX_UNREAD_BYTES = MiB;
const HEARTBEAT_MS = 15_000;

export const watchingRoutes: FastifyPluginAsyncTypebox<{ service: Service }> = async (app, { service }) => {
  const { queue, metrics } = service;
  const { devices } = service.backend;

  const listDevices = {
    operationId: 'listDevices',
    summary: 'List the devices, with their memory and roofline',
    tags,
    response: { 200: { description: 'Those in use.', ...ref(DeviceList) }, ...problems() },
  };
  app.get('/v1/devices', { schema: listDevices, config: ANY_KEY }, () => ({ devices: devices.map(deviceStatus) }));

  const cacheResponse = { 200: { description: 'The cache as it is now.', ...ref(KernelCache) }, ...problems() };
  const getKernels = { operationId: 'getKernels', summary: 'Read the kernel cache', tags, response: cacheResponse };
  app.get('/v1/kernels', { schema: getKernels, config: ANY_KEY }, () => kernelStatus(devices));

  const clearKernels = {
    operationId: 'clearKernels',
    summary: 'Clear the kernel cache',
    tags,
    response: cacheResponse,
  };
  app.delete('/v1/kernels', { schema: clearKernels }, () => {
    for (const device of devices) device.clearKernels();
    return kernelStatus(devices);
  });

  const watch = {
    operationId: 'watchTelemetry',
    summary: "Follow every batch's telemetry",
    tags,
    response: {
      200: { description: 'One event a batch.', content: { 'text/event-stream': { schema: ref(BatchTelemetry) } } },
      ...problems(),
    },
  };
  const watchers = new Set<ServerResponse>();
  app.addHook('preClose', async () => watchers.forEach((response) => response.end()));
  app.get('/v1/telemetry', { schema: watch, config: ANY_KEY, exposeHeadRoute: false }, (_request, reply) => {
    reply.hijack();
    const headers = {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    };
    const response = reply.raw.writeHead(200, headers);
    const output = new Output('text/event-stream');
    const write = (text: string | Buffer): void => {
      if (!response.writableEnded && response.writableLength < MAX_UNREAD_BYTES) response.write(text);
    };
    const onBatch = (telemetry: Telemetry): void => write(output.telemetry(telemetry).take());
    const heartbeat = setInterval(() => write(':\n\n'), HEARTBEAT_MS);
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
    tags: ['health'],
    response: {
      200: { description: 'The text format.', content: { 'text/plain': { schema: Type.String() } } },
      ...problems(),
    },
  };
  app.get('/metrics', { schema: getMetrics, config: ANY_KEY, logLevel: 'warn' }, async (_request, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );
};
