/** Opens the connection to NATS. No error here repeats a URL, which may hold a password. */
import { readFile } from 'node:fs/promises';
import { unescape } from 'node:querystring';
import { connect, credsAuthenticator, type NatsConnection, type NodeConnectionOptions } from '@nats-io/transport-node';
import { asError } from '../../../base/errors.js';
import type { ClusterSettings } from '../settings.js';

const STAYING_CONNECTED = {
  timeout: 5000,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  ignoreAuthErrorAbort: true,
  // A server that hangs, or a cut cable, is noticed within ten seconds.
  pingInterval: 2500,
  maxPingOut: 3,
} satisfies NodeConnectionOptions;

export async function connectTo(settings: ClusterSettings): Promise<NatsConnection> {
  const urls = settings.nats!.split(',').map(parseUrl);
  const servers = urls.map(({ host }) => host);
  const options = { ...(await credentialsOf(settings, urls)), ...(await tlsOf(settings, urls)) };
  try {
    return await connect({ name: 'hitstream', servers, ...STAYING_CONNECTED, ...options });
  } catch (error) {
    throw new Error(`--nats: cannot connect to ${servers.join(', ')}: ${asError(error).message}`, { cause: error });
  }
}

function parseUrl(given: string, index: number): URL {
  const text = given.includes('://') ? given.trim() : `nats://${given.trim()}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.hostname && /^(nats|tls):$/.test(url.protocol) && /^\/?$/.test(url.pathname + url.search + url.hash))
    return url;
  throw new Error(
    `--nats: URL ${index + 1} is not nats://[user:password@]host[:port] or tls://. Percent-encode any , / ? # or % in a password.`,
  );
}

async function credentialsOf({ natsToken, natsCreds }: ClusterSettings, urls: URL[]): Promise<NodeConnectionOptions> {
  if (natsCreds) return { authenticator: credsAuthenticator(Buffer.from(await textOf('--nats-creds', natsCreds))) };
  if (natsToken) return { token: natsToken };
  const url = urls.find(({ username }) => username);
  if (!url) return {};
  const [user, pass] = [unescape(url.username), unescape(url.password)];
  return pass ? { user, pass } : { token: user };
}

async function tlsOf({ natsCa, natsCert, natsKey }: ClusterSettings, urls: URL[]): Promise<NodeConnectionOptions> {
  if (!natsCert !== !natsKey) throw new Error('--nats-cert and --nats-key go together');
  if (!natsCa && !natsCert && urls.every(({ protocol }) => protocol !== 'tls:')) return {};
  return {
    tls: {
      ...(natsCa && { ca: await textOf('--nats-ca', natsCa) }),
      ...(natsCert && { cert: await textOf('--nats-cert', natsCert), key: await textOf('--nats-key', natsKey!) }),
    },
  };
}

function textOf(flag: string, path: string): Promise<string> {
  return readFile(path, 'utf8').catch((error: unknown) => {
    throw new Error(`${flag} cannot be read: ${asError(error).message}`, { cause: error });
  });
}
