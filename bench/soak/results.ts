/** Reads results in each of their forms, and compares them with what was planted. */
import assert from 'node:assert/strict';
import type { MediaType } from '../../src/protocol/render.js';
import type { Summary } from '../../src/protocol/summary.js';
import type { Spot } from './content.js';

const SARIF_RESULTS = 5000;

export interface Results {
  readonly hits: readonly Spot[];
  readonly summary: Pick<Summary, 'status' | 'hits' | 'error'> | undefined;
  /** The most hits that this form holds. With more, it is `partial`. */
  readonly room?: number;
}

interface SarifRun {
  readonly properties: Summary;
  readonly results: {
    ruleId: string;
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: string };
          region: { byteOffset: number; byteLength: number; startLine: number };
        };
      },
    ];
  }[];
}

export function parseResults(type: MediaType, body: string): Results {
  if (type === 'application/json') return JSON.parse(body) as Results;
  if (type === 'application/sarif+json') return fromSarif((JSON.parse(body) as { runs: [SarifRun] }).runs[0]);
  const prefix = type === 'text/event-stream' ? 'data: ' : '';
  const events = body
    .split('\n')
    .filter((line) => line.startsWith(`${prefix}{`))
    .map((line) => JSON.parse(line.slice(prefix.length)) as { type: string } & Spot & Summary);
  return {
    hits: events.filter((event) => event.type === 'hit'),
    summary: events.find((event) => event.type === 'summary'),
  };
}

function fromSarif({ results, properties }: SarifRun): Results {
  const hits = results.map(({ ruleId, locations: [{ physicalLocation }] }) => {
    const { byteOffset: start, byteLength, startLine: line } = physicalLocation.region;
    const input = decodeURIComponent(physicalLocation.artifactLocation.uri);
    return { ruleId, input, start, end: start + byteLength, line };
  });
  return { hits, summary: properties, room: SARIF_RESULTS };
}

const describe = ({ ruleId, input, start, end, line }: Spot): string => `${ruleId} ${input}:${line} ${start}..${end}`;

/**
 * No hit came more often than it was planted. It holds for a scan that was stopped, too. Hits are counted because two
 * inputs of a dataset may have the same name, and a hit in the same place.
 */
export function assertNoneWrong({ hits }: Results, expected: readonly Spot[]): void {
  const unseen = new Map<string, number>();
  for (const spot of expected.map(describe)) unseen.set(spot, (unseen.get(spot) ?? 0) + 1);
  for (const spot of hits.map(describe)) {
    const count = unseen.get(spot);
    if (!count) assert.fail(`a ${count === 0 ? 'repeated' : 'wrong'} hit: ${spot}`);
    unseen.set(spot, count - 1);
  }
}

export function assertAllFound(results: Results, expected: readonly Spot[]): void {
  const { hits, summary, room = Infinity } = results;
  assert.ok(summary, 'the results have no summary');
  const status = expected.length > room ? 'partial' : 'complete';
  assert.equal(summary.status, status, `the scan was ${summary.status}: ${JSON.stringify(summary.error)}`);
  assertNoneWrong(results, expected);
  const counts = `${hits.length} hits came and ${summary.hits} were counted, of ${expected.length}`;
  assert.ok(hits.length === Math.min(room, expected.length) && summary.hits === expected.length, counts);
}
