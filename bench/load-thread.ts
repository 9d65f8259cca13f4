/** A lean load generator: each connection sends a ready-made request as soon as its last one is answered. */
import { connect } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';

export interface Load {
  readonly url: string;
  readonly bodies: readonly Uint8Array[];
  /** How many hits each body must get. */
  readonly hits: readonly number[];
  readonly connections: number;
  /** When the first window opens, by `Date.now()`. Until then the load only warms up. */
  readonly startsAt: number;
  readonly windows: number;
  readonly windowMs: number;
}

/** For each window, the milliseconds of the scans that ended in it. */
export type Latencies = number[][];

const { url, bodies, hits, connections, startsAt, windows, windowMs } = workerData as Load;
const { host, hostname, port, pathname } = new URL(url);
const requests = bodies.map((body) => {
  const head = `POST ${pathname} HTTP/1.1\r\nhost: ${host}\r\ncontent-type: text/plain\r\ncontent-length: ${body.length}`;
  return Buffer.concat([Buffer.from(`${head}\r\n\r\n`), body]);
});
const latencies: Latencies = Array.from({ length: windows }, () => []);
let next = 0;

function isWhole(answer: string): boolean {
  const headEnd = answer.indexOf('\r\n\r\n');
  if (headEnd < 0) return false;
  const length = /content-length: (\d+)/i.exec(answer.slice(0, headEnd))?.[1];
  return length ? answer.length >= headEnd + 4 + Number(length) : answer.endsWith('\r\n0\r\n\r\n');
}

function keepAsking(done: () => void): void {
  const socket = connect({ host: hostname, port: Number(port), noDelay: true });
  let [answer, sentAt, asked] = ['', 0, 0];
  const ask = (): void => {
    [answer, sentAt, asked] = ['', performance.now(), next++ % requests.length];
    socket.write(requests[asked]!);
  };
  socket.on('connect', ask).on('end', () => {
    throw new Error('the service closed a connection');
  });
  socket.on('data', (chunk: Buffer) => {
    if (!isWhole((answer += chunk.toString('latin1')))) return;
    if (!answer.includes('"status":"complete"') || answer.split('"fingerprint"').length - 1 !== hits[asked]) {
      throw new Error(`a small scan got a wrong answer: ${answer.slice(0, 400)}`);
    }
    const window = Math.floor((Date.now() - startsAt) / windowMs);
    latencies[window]?.push(performance.now() - sentAt);
    if (window < windows) ask();
    else done();
  });
}

await Promise.all(Array.from({ length: connections }, () => new Promise<void>(keepAsking)));
parentPort!.postMessage(latencies);
