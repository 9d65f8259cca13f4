/** Made-up proxy, DNS and application logs, the same for the same seed. */

const WORDS =
  'api assets auth billing cart cdn docs images login mail media news orders search shop static video www'.split(' ');
const ENDINGS = ['com', 'com', 'com', 'net', 'org', 'io', 'de', 'co.uk'];
const STATUSES = [200, 200, 200, 200, 204, 301, 304, 403, 404, 502];
const AGENTS = [
  'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36',
  'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0',
  'curl/8.5.0',
  'okhttp/4.12.0',
];
const HOSTS = 5000;
/** One line in so many names a listed domain, as does each file's first. */
const LINES_PER_PLANT = 5000;

interface Dice {
  readonly below: (limit: number) => number;
  readonly pick: <T>(items: readonly T[]) => T;
  readonly id: () => string;
}

function diceFrom(state: number): Dice {
  const below = (limit: number): number =>
    Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
  return { below, pick: (items) => items[below(items.length)]!, id: () => below(2 ** 32).toString(16) };
}

/** Seeds that follow each other give unrelated rolls. */
const seededDice = (seed: number): Dice => diceFrom(Math.imul(seed + 1, 0x9e3779b1));

export function makeLog(length: number, seed: number, listed: readonly string[]): Buffer {
  const { below, pick, id } = seededDice(seed);
  const hosts = Array.from(
    { length: HOSTS },
    () => `${pick(WORDS)}.${pick(WORDS)}${below(36 ** 4).toString(36)}.${pick(ENDINGS)}`,
  );

  const log = Buffer.alloc(length);
  let time = Date.UTC(2025, 0, 1 + seed);
  for (let at = 0; at < length;) {
    // A few hosts get most of the traffic.
    const host = at === 0 || below(LINES_PER_PLANT) === 0 ? pick(listed) : hosts[below(1 + below(1 + below(HOSTS)))]!;
    const stamp = new Date((time += below(40))).toISOString();
    const client = `10.${below(4)}.${below(64)}.${below(255)}`;
    const url = `https://${host}/${pick(WORDS)}/${below(100_000)}`;
    const kind = below(4);
    const line =
      kind === 0
        ? `${stamp} dns client ${client}#${1024 + below(64_000)}: query: ${host} IN ${pick(['A', 'AAAA'])} +E(0)`
        : kind === 1
          ? `{"time":"${stamp}","level":"info","trace":"${id()}${id()}","msg":"fetched","url":"${url}","ms":${below(900)}}`
          : `${stamp} proxy ${client} "GET ${url} HTTP/1.1" ${pick(STATUSES)} ${below(90_000)} "${pick(AGENTS)}"`;
    at += log.write(`${line}\n`, at, 'latin1');
  }
  return log;
}

/** Lines of a web server, of about 90 bytes. Each has another client's address, and nothing else that is personal. */
export function* accessLog(lines: number): Generator<string> {
  const { below } = diceFrom(7);
  for (let done = 0; done < lines;) {
    let text = '';
    for (const end = Math.min(lines, done + 10_000); done < end; done++) {
      const client = `${1 + below(220)}.${below(256)}.${below(256)}.${1 + below(250)}`;
      const time = `12/Mar/2025:10:${10 + below(50)}:${10 + below(50)} +0000`;
      text += `${client} - - [${time}] "GET /p/${below(99_999)} HTTP/1.1" 200 ${below(9000)} "-"\n`;
    }
    yield text;
  }
}

/** Each has escapes in every line, or what looks like them, and a rule's key in some. */
const ESCAPED_LINES = {
  container({ below, pick, id }: Dice, time: string, message: string): string {
    const fields = {
      level: 'info',
      caller: `auth/check.go:${below(300)}`,
      message,
      trace: id() + id(),
      agent: pick(AGENTS),
    };
    return JSON.stringify({ log: `${JSON.stringify(fields)}\n`, stream: 'stdout', time });
  },
  coloured: ({ below, pick }: Dice, time: string, message: string): string =>
    `\x1b[90m${time}\x1b[0m \x1b[32mINFO\x1b[0m \x1b[1m${pick(WORDS)}\x1b[0m ${message} in \x1b[33m${below(900)}ms\x1b[0m`,
  web({ below, pick }: Dice, time: string, message: string): string {
    const query = `q=${encodeURIComponent(message)}&next=${encodeURIComponent(`https://shop.example/${below(100_000)}`)}`;
    return `10.0.${below(64)}.${below(255)} - - [${time}] "GET /${pick(WORDS)}?${query} HTTP/1.1" ${pick(STATUSES)} "${pick(AGENTS)}"`;
  },
  logfmt: ({ below, pick, id }: Dice, time: string, message: string): string =>
    `time=${time} level=info msg="${message}" status=${pick(STATUSES)} port=8080 bytes=${below(90_000)} request=${id()}`,
};
export type EscapedLog = keyof typeof ESCAPED_LINES;
export const ESCAPED_LOGS = Object.keys(ESCAPED_LINES) as EscapedLog[];

/** A made-up token is planted in it now and then. */
export function escapedLog(kind: EscapedLog, length: number, seed: number): Buffer {
  const dice = seededDice(seed);
  const { below, pick, id } = dice;
  const log = Buffer.alloc(length);
  for (let at = 0, time = Date.UTC(2025, 0, 1 + seed); at < length; time += below(40)) {
    const token = below(LINES_PER_PLANT) === 0 ? ` ghp_${(id() + id()).padEnd(18, 'Kq7').repeat(2)}` : '';
    const message = `${pick(WORDS)} ${pick(WORDS)}${token}`;
    at += log.write(`${ESCAPED_LINES[kind](dice, new Date(time).toISOString(), message)}\n`, at, 'latin1');
  }
  return log;
}
