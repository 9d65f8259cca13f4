// The image's health check: asks the container's own service whether it is ready, wherever it was told to listen.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const TIMEOUT_MS = 8000;
const LOOPBACK_FOR = { '0.0.0.0': '127.0.0.1', '::': '::1' };

// A health check is given the container's variables, but not its command.
const command = readFileSync('/proc/1/cmdline', 'utf8').split('\0');
const args = command.includes('serve') ? command.flatMap((arg) => (arg.startsWith('--') ? arg.split('=') : arg)) : [];

function setting(name) {
  const at = args.lastIndexOf(`--${name}`);
  return at >= 0 ? args[at + 1] : process.env[`HITSTREAM_${name.toUpperCase().replaceAll('-', '_')}`];
}

const host = setting('host') || '127.0.0.1';
const { get } = await import(setting('tls-cert') ? 'node:https' : 'node:http');
const request = get({
  host: LOOPBACK_FOR[host] ?? host,
  // Kubernetes may have set the variable to a URL, which the service ignores too.
  port: Number(setting('port')) || 8080,
  path: '/readyz',
  // The certificate names the public host, and nothing secret is sent.
  rejectUnauthorized: false,
  signal: AbortSignal.timeout(TIMEOUT_MS),
});
try {
  const [response] = await once(request, 'response');
  console.log(await text(response));
  process.exitCode = response.statusCode === 200 ? 0 : 1;
} catch (error) {
  console.log(`The service did not answer: ${error.message || error.code}`);
  process.exitCode = 1;
}
