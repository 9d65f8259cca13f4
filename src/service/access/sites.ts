/**
 * Checks `Host` and `Origin`. Any web page can send requests to loopback, and can read the answers once its own name
 * resolves there. It cannot forge these two headers.
 */
import { BlockList, isIP } from 'node:net';
import { ServiceError } from '../../base/errors.js';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopbackAddress(address: string): boolean {
  const version = isIP(address);
  return version !== 0 && LOOPBACK.check(address, version === 4 ? 'ipv4' : 'ipv6');
}

/** The name in `name:port`, in lower case and without brackets or a last dot; nothing if it is malformed. */
export function hostNameOf(host: string): string | undefined {
  const [, address, name] = /^(?:\[([\da-f:.]+)\]|([\w-]+(?:\.[\w-]+)*)\.?)(?::\d*)?$/.exec(host.toLowerCase()) ?? [];
  return address ?? name;
}

/** As a browser writes it; nothing if it is no web origin. */
export function originOf(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` ? url.origin : undefined;
}

const isLocal = (name = ''): boolean => name === 'localhost' || isLoopbackAddress(name);

export class Sites {
  /** Nearly every request has the same `Host` as the one before it. */
  private lastGoodHost: string | undefined;

  /** A list that is missing allows everything. */
  constructor(
    private readonly hosts: readonly string[] | undefined,
    private readonly origins: readonly string[] | undefined,
  ) {}

  check(host: string | undefined, origin: string | undefined): void {
    // No browser leaves `Host` out.
    if (this.hosts && host !== undefined && host !== this.lastGoodHost) {
      const name = hostNameOf(host);
      if (name === undefined || !(isLocal(name) || this.hosts.includes(name))) {
        const advice = 'call the service as localhost, or list the name with --allowed-host';
        throw new ServiceError('host_forbidden', `The request's Host is foreign: ${advice}.`);
      }
      this.lastGoodHost = host;
    }
    if (this.origins && origin !== undefined && !this.origins.includes(origin) && !isOwnPage(origin, host ?? '')) {
      const advice = "use the service's own pages, or list the origin with --allowed-origin";
      throw new ServiceError('origin_forbidden', `The request's Origin is foreign: ${advice}.`);
    }
  }
}

/** The scheme is not compared, since a proxy may have ended TLS. */
function isOwnPage(origin: string, host: string): boolean {
  if (originOf(origin) !== origin) return false;
  const page = new URL(origin);
  const calledAs = `${page.protocol}//${host}`;
  if (!URL.canParse(calledAs) || new URL(calledAs).port !== page.port) return false;
  const [pageName, name] = [hostNameOf(page.host), hostNameOf(host)];
  return name !== undefined && (pageName === name || (isLocal(pageName) && isLocal(name)));
}
