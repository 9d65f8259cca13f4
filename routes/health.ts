import { ServiceError } from '../src/base/errors.js';
import { draining } from '../src/scan/admission.js';
import { answer, problems } from './schemas/common.js';
import { Health, Readiness } from './schemas/health.js';
import { OPEN, type Routes } from './support/route.js';

export const healthRoutes: Routes = async (app, { service }) => {
  const live = {
    operationId: 'getHealth',
    summary: 'Whether the process lives',
    response: { 200: answer('It does.', Health) },
  };
  app.get('/healthz', { schema: live, config: OPEN, logLevel: 'warn' }, () => ({ status: 'ok' as const }));

  const ready = {
    operationId: 'getReadiness',
    summary: 'Whether the service can scan now',
    response: { 200: answer('It can.', Readiness), ...problems('unavailable') },
  };
  app.get('/readyz', { schema: ready, config: OPEN, logLevel: 'warn' }, () => {
    const { kind, usable } = service.backend;
    if (service.admission.isDraining) throw draining();
    service.checkStore();
    const device = usable?.info;
    if (!device) throw new ServiceError('unavailable', 'No worker can be started; see the service log.');
    return { status: 'ok' as const, backend: kind, device: device.name };
  });
};
