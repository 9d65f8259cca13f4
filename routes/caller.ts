import { Caller } from './schemas/caller.js';
import { answer } from './schemas/common.js';
import { ANY_KEY, type Routes } from './support/route.js';

export const callerRoutes: Routes = async (app) => {
  const schema = {
    operationId: 'getCaller',
    summary: "Read your own key's role and scope",
    response: { 200: answer('The caller.', Caller) },
  };
  app.get('/caller', { schema, config: ANY_KEY }, ({ caller }) => caller!);
};
