/** What `hitstream/client` is in Node: the same client, with a transport that suits long scans. */
import { Client as PortableClient, type ClientOptions } from './index.js';
import { createNodeFetch } from './node-fetch.js';

export * from './index.js';
export { createNodeFetch, type NodeFetchOptions } from './node-fetch.js';

export class Client extends PortableClient {
  constructor(options: ClientOptions) {
    super({ ...options, fetch: options.fetch ?? createNodeFetch() });
  }
}
