/** Reads `--tls-cert` and `--tls-key`. OpenSSL's own errors do not say which file is at fault, so each is tried alone. */
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { explaining } from '../../base/errors.js';

export interface TlsSettings {
  readonly tlsCert?: string | undefined;
  readonly tlsKey?: string | undefined;
}

export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

export function readCertificate({ tlsCert, tlsKey }: TlsSettings): Certificate | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw new Error('--tls-cert and --tls-key go together: give both');
  const [cert, key] = [readPem('--tls-cert', tlsCert), readPem('--tls-key', tlsKey)];
  const leaf = explaining(`--tls-cert ${tlsCert} holds no PEM certificate`, () => new X509Certificate(cert));
  if (/^(-----BEGIN |Proc-Type: 4,)ENCRYPTED/m.test(key))
    throw new Error(`--tls-key ${tlsKey} has a passphrase: give it without one`);
  const secret = explaining(`--tls-key ${tlsKey} holds no PEM private key`, () => createPrivateKey(key));
  if (!leaf.checkPrivateKey(secret))
    throw new Error(`--tls-key ${tlsKey} is not the key of the first certificate in ${tlsCert}`);
  explaining(`--tls-cert ${tlsCert} cannot be used`, () => createSecureContext({ cert, key }));
  return { cert, key };
}

function readPem(flag: string, path: string): string {
  // The error would otherwise repeat a private key.
  if (path.includes('-----BEGIN')) throw new Error(`${flag} takes the path of a file, not its content`);
  return explaining(`${flag} ${path} cannot be read`, () => readFileSync(path, 'utf8'));
}
