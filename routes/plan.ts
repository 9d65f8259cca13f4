import { ServiceError } from '../src/base/errors.js';
import { BatchDispatchConfig } from '../src/policy/config.js';
import { launchRecommendation, PolicyError } from '../src/policy/launch.js';
import { answer, problems, ref } from './schemas/common.js';
import { PlanRequest, PlanResult } from './schemas/planning.js';
import { ANY_KEY, type Routes } from './support/route.js';

export const planRoutes: Routes = async (app, { service }) => {
  const defaultLimits = service.backend.devices[0]!.info.limits;
  const schema = {
    operationId: 'plan',
    summary: 'Ask the launch policy',
    description: 'The function that steers each batch, on numbers of your own. Nothing is launched.',
    body: ref(PlanRequest),
    response: {
      200: answer('How the policy would launch this work.', PlanResult),
      ...problems('invalid_request', 'limit_exceeded', 'queue_full', 'overflow', 'invalid_limits', 'budget_exceeded'),
    },
  };
  app.post('/plan', { schema, config: ANY_KEY }, ({ body }) => {
    const { config, limits = defaultLimits, queueLen, previousTopology } = body;
    try {
      const recommendation = launchRecommendation(new BatchDispatchConfig(config), limits, queueLen, previousTopology);
      return { recommendation };
    } catch (error) {
      throw error instanceof PolicyError ? new ServiceError(error.code, error.message) : error;
    }
  });
};
