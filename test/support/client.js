// For the client's tests: a server that misbehaves to order.
import { once } from 'node:events';
import http from 'node:http';

export async function collect(events, into = []) {
  for await (const event of events) into.push(event);
  return into;
}

/** Each request gets the next of `answers`, and the last one serves all that follow. */
export async function scriptedServer(t, ...answers) {
  const requests = [];
  const server = http.createServer((request, response) => {
    requests.push({ url: request.url, headers: request.headers, closed: once(response, 'close') });
    answers[Math.min(requests.length, answers.length) - 1](response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${server.address().port}`, requests };
}
