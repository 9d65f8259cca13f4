/** Which addresses the service may listen on. */
import { lookup } from 'node:dns/promises';
import { asError } from '../../base/errors.js';
import { isLoopbackAddress } from './sites.js';

/** The addresses are what is bound, so that the name cannot lead elsewhere after this check. */
export async function addressesFor(host: string, hasKeys: boolean): Promise<string[]> {
  const found = await lookup(host.replace(/^\[(.*)\]$/, '$1') || '0.0.0.0', { all: true }).catch((error: unknown) => {
    throw new Error(`--host ${host} cannot be resolved: ${asError(error).message}`);
  });
  // Clients differ in which address they take `localhost` for, and IPv6 may be switched off.
  const wanted = host === 'localhost' ? found.sort((a, b) => a.family - b.family) : found.slice(0, 1);
  const addresses = [...new Set(wanted.map(({ address }) => address))];
  if (hasKeys || addresses.every(isLoopbackAddress)) return addresses;
  throw new Error(
    `--host ${host} is not loopback, so it needs an API key: set HITSTREAM_API_KEY, or give --api-keys-file`,
  );
}
