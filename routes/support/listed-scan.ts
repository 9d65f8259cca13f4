/** Opens the rules and inputs that a JSON request lists, for a scan or a redaction that is answered at once. */
import type { FastifyReply } from 'fastify';
import { listedInputs, type InputSpec } from '../../src/inputs/request.js';
import type { ScanRequest } from '../../src/scan/scanner.js';
import type { Service } from '../../src/service/service.js';
import { storedName } from '../../src/service/store/scopes.js';
import { permitInputs } from './access.js';
import { whileConnected } from './connection.js';
import { inlineSource, setNameOf } from './scan-requests.js';

export async function openListed(
  service: Service,
  reply: FastifyReply,
  body: Parameters<typeof inlineSource>[0] & { readonly inputs: readonly InputSpec[] },
): Promise<Pick<ScanRequest, 'set' | 'setName' | 'inputs'>> {
  const { datasets, ruleSets } = service;
  const caller = reply.request.caller!;
  permitInputs(reply.request, body.inputs);
  const inline = inlineSource(body);
  // Made only if it is needed, which it is not for a small scan.
  let signal: AbortSignal | undefined;
  const ended = (): AbortSignal => (signal ??= whileConnected(reply));
  const inputs = await listedInputs(body.inputs, service, ended, (dataset, name, index, where) =>
    datasets.open(datasets.pin(storedName(dataset, caller)), { name, index, where }, ended()),
  );
  const { set } = inline
    ? (await ruleSets.inline(inline, caller, ended())).compiled
    : await ruleSets.require(body.ruleset!, caller);
  return { set, setName: setNameOf(body.ruleset), inputs };
}
