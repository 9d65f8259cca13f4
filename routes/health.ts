import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { ServiceError } from '../src/base/errors.js';
import { draining } from '../src/scan/admission.js';
import type { Service } from '../src/service/service.js';
import { problems, ref } from './schemas/common.js';
import { Health, Readiness } from './schemas/health.js';
import { OPEN } from './support/access.js';

export const healthRoutes: FastifyPluginAsyncTypebox<{ service: Service }> = async (app, { service }) => {
  const live = {
    operationId: 'getHealth',
    summary: 'Whether the process lives',
    tags: ['health'],
    response: { 200: { description: 'It does.', ...ref(Health) }, ...problems() },
  };
  app.get('/healthz', { schema: live, config: OPEN, logLevel: 'warn' }, () => ({ status: 'ok' as const }));

  const ready = {
    operationId: 'getReadiness',
    summary: 'Whether the service can scan now',
    tags: ['health'],
    response: { 200: { description: 'It can.', ...ref(Readiness) }, ...problems('unavailable') },
  };
  app.get('/readyz', { schema: ready, config: OPEN, logLevel: 'warn' }, () => {
    const { kind, devices } = service.backend;
    if (service.admission.isDraining) throw draining();
    service.checkStore();
    const device = devices.find(({ pool }) => pool.isUsable)?.info;
    if (!device) throw new ServiceError('unavailable', 'No worker can be started; see the service log.');
    return { status: 'ok' as const, backend: kind, device: device.name };
  });
};
