/** The events of streams, and the answers that may be a stream. */
import { Type } from 'typebox';
import { component, int64, oneOfStrings, ref } from './common.js';
import { Hit, SarifLog, ScanResult, Skip, Summary } from './results.js';
import { BatchTelemetry } from './watching.js';

function eventOf(id: string, type: string, of: Type.TObject, more: Type.TProperties = {}): Type.TObject {
  const [example] = (of as unknown as { examples: object[] }).examples;
  const seq = int64({ description: 'Rises, and may have gaps.' });
  return component(id, {
    fields: { seq, type: oneOfStrings([type]), ...of.properties, ...more },
    example: { seq: 1, type, ...example },
  });
}

const ids = (what: string): Type.TSchema =>
  Type.Optional(Type.Array(Type.String(), { description: `In \`/v1/telemetry\`: ${what} that the watcher may see.` }));

export const TelemetryEvent = eventOf('TelemetryEvent', 'telemetry', BatchTelemetry, {
  jobIds: ids("those of the batch's jobs"),
  requestIds: ids("the `X-Request-Id` of those of the batch's scans and jobs"),
});

const EVENTS = {
  hit: eventOf('HitEvent', 'hit', Hit),
  skip: eventOf('SkipEvent', 'skip', Skip),
  telemetry: TelemetryEvent,
  summary: eventOf('SummaryEvent', 'summary', Summary),
} as Record<string, Type.TObject & { $id?: string; examples?: object[] }>;

const ScanEvent = Type.Unsafe<unknown>({
  $id: 'ScanEvent',
  description: 'A stream without a summary is a failed scan.',
  oneOf: Object.values(EVENTS).map(ref),
  discriminator: {
    propertyName: 'type',
    mapping: Object.fromEntries(
      Object.entries(EVENTS).map(([type, { $id }]) => [type, `#/components/schemas/${$id!}`]),
    ),
  },
  examples: EVENTS.hit!.examples,
});

export const EVENT_SCHEMAS: readonly object[] = [...Object.values(EVENTS), ScanEvent];

export const scanResponse = {
  description: 'The hits, in the form that `Accept` picks.',
  content: {
    'application/json': { schema: ref(ScanResult) },
    'application/sarif+json': { schema: ref(SarifLog) },
    'application/x-ndjson': { schema: ref(ScanEvent) },
    'text/event-stream': { schema: ref(ScanEvent) },
  },
};
