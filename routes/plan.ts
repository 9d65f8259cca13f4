import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { ServiceError } from '../src/base/errors.js';
import { BatchDispatchConfig } from '../src/policy/config.js';
import { launchRecommendation, PolicyError, type DeviceLimits } from '../src/policy/launch.js';
import { problems, ref } from './schemas/common.js';
import { PlanRequest, PlanResult } from './schemas/planning.js';
import { ANY_KEY } from './support/access.js';

export const planRoutes: FastifyPluginAsyncTypebox<{ defaultLimits: DeviceLimits }> = async (
  app,
  { defaultLimits },
) => {
  const schema = {
    operationId: 'plan',
    summary: 'Ask the launch policy',
    description: 'The function that steers each batch, on numbers of your own. Nothing is launched.',
    tags: ['planning'],
    body: ref(PlanRequest),
    response: {
      200: { description: 'How the policy would launch this work.', ...ref(PlanResult) },
      ...problems('invalid_request', 'overflow', 'invalid_limits', 'budget_exceeded'),
    },
  };
  app.post(
    '/plan',
    { schema, config: ANY_KEY },
    ({ body: { config, limits = defaultLimits, queueLen, previousTopology } }) => {
      try {
        return {
          recommendation: launchRecommendation(new BatchDispatchConfig(config), limits, queueLen, previousTopology),
        };
      } catch (error) {
        throw error instanceof PolicyError ? new ServiceError(error.code, error.message) : error;
      }
    },
  );
};
