/** The schemas of scan results. */
import { Type } from 'typebox';
import { CONTAINERS, LAYERS } from '../../src/protocol/decodings.js';
import { SKIP_CODES } from '../../src/protocol/skip.js';
import { SCAN_STAGES, STATUSES } from '../../src/protocol/summary.js';
import { SEVERITIES } from '../../src/rules/rule.js';
import { component, figure, flag, int64, oneOfStrings, Problem, ref, text } from './common.js';
import { Metadata } from './rules.js';

const EXAMPLE_HIT = {
  ruleId: 'token',
  input: 'config.env',
  inputIndex: 0,
  start: 4,
  end: 16,
  line: 1,
  column: 5,
  endLine: 1,
  endColumn: 17,
  fingerprint: '76b3e9110d3792790000000100000005',
  preview: 'tok',
};

const EXAMPLE_TELEMETRY = {
  backend: 'gpu',
  batches: 1,
  ms: 1.2,
  frontier: 1,
  survivors: 1,
  requeues: 0,
  stages: { queued: 0.1, read: 0.02, upload: 0.01, device: 0.4, resolve: 0.1 },
  busyMs: { list: 0.01, read: 0.02, upload: 0.01, device: 0.4, resolve: 0.1, render: 0.2 },
  slowestStage: 'device',
};

const EXAMPLE_SUMMARY = {
  status: 'complete',
  inputs: 1,
  bytes: 17,
  hits: 1,
  hitsByRule: { token: 1 },
  suppressed: 0,
  skipped: [],
  truncatedRules: [],
  ruleset: 'tokens',
  telemetry: EXAMPLE_TELEMETRY,
};

export const Span = component('Span', {
  description: 'Byte offsets, the end exclusive.',
  fields: { start: int64(), end: int64() },
  example: { start: 6, end: 18 },
});

export const Decoded = component('Decoded', {
  description:
    'Where a match is in the decoded bytes. With only `escape` and `wide`, the hit and its `secret` have their own spans in the input. Otherwise the hit spans the encoded run, and its `secret` is in decoded offsets.',
  fields: {
    layers: Type.Array(oneOfStrings([...LAYERS, ...CONTAINERS]), { description: 'From the outermost in.' }),
    start: int64(),
    end: int64(),
  },
  example: { layers: ['base64'], start: 4, end: 16 },
});

export const Hit = component('Hit', {
  fields: {
    ruleId: Type.String(),
    input: text("The input's name."),
    inputIndex: int64({ description: "The input's place in the request, from 0." }),
    start: int64({ description: 'A byte offset.' }),
    end: int64({ description: 'A byte offset, exclusive.' }),
    line: int64({ description: 'From 1. A line feed ends a line.' }),
    column: int64({ description: 'From 1, in code points. An invalid byte is one, and a byte order mark none.' }),
    endLine: int64(),
    endColumn: int64(),
    fingerprint: text(
      '32 hex digits: a hash of the rule, the input and the secret. For a secret that could be guessed, its line, column, length and preview take its place, unless the service has a fingerprint key.',
    ),
    replaces: Type.Optional(
      Type.Array(Type.String(), {
        description:
          'The fingerprints of `generic` hits that gave way to this one and, for a decoded hit, of the same secret undecoded. They suppress it too.',
      }),
    ),
    secretId: Type.Optional(
      text(
        'The same for one secret under any rule and in any input. A secret that could be guessed has one only if the service has a fingerprint key.',
      ),
    ),
    preview: text(
      'The start of the secret: at most 4 characters, and at most a quarter of it. Of a weak password, one.',
    ),
    ruleset: Type.Optional(text("The rule's set, if the scan names several.")),
    secret: Type.Optional(ref(Span)),
    decoded: Type.Optional(ref(Decoded)),
    commit: Type.Optional(text("The scan's `commit` option.")),
    author: Type.Optional(text("In a report of `hitstream scan --git`: the commit's author, as `name <address>`.")),
    date: Type.Optional(Type.String({ format: 'date-time', description: 'Likewise, when the commit was written.' })),
    inHead: Type.Optional(flag('Likewise, whether the secret is still anywhere in `HEAD`, if that is known.')),
    field: Type.Optional(
      text('The key or column that the secret stands under. It is left out if the name may be a secret itself.'),
    ),
    severity: Type.Optional(oneOfStrings(SEVERITIES)),
    metadata: Type.Optional(Metadata),
    text: Type.Optional(text('With `reveal`. Invalid bytes become U+FFFD.')),
    textTruncated: Type.Optional(flag('The match is longer than `--max-reveal`.')),
    lineText: Type.Optional(text('With `reveal`: its line, at most 4 KiB around the match.')),
    before: Type.Optional(Type.Array(Type.String(), { description: 'With `reveal` and `context`: the lines before.' })),
    after: Type.Optional(Type.Array(Type.String(), { description: 'Likewise, the lines after.' })),
    secretText: Type.Optional(text('With `revealSecret`: the decoded secret, cut at `--max-reveal`.')),
    hiddenHashes: Type.Optional(
      Type.Array(Type.String(), {
        description:
          'With `revealSecret`: the hashes that fingerprints of places stand in for. They suppress the hit too.',
      }),
    ),
  },
  example: EXAMPLE_HIT,
});

export const Skip = component('Skip', {
  description: 'Something that was not fully scanned.',
  fields: { input: Type.String(), code: oneOfStrings(SKIP_CODES), message: Type.String() },
  example: { input: 'logs/old', code: 'unreadable', message: 'It cannot be read (EACCES: permission denied).' },
});

export const StageTimes = component('StageTimes', {
  description: 'Milliseconds, summed over workers.',
  fields: {
    queued: figure('Waiting for a worker.'),
    read: figure('Reading inputs.'),
    upload: figure('Copying them from staging memory to a GPU.'),
    device: figure("Filter, verify and locate; on a GPU, the kernels' own time."),
    resolve: figure('Exact spans, positions and fingerprints.'),
  },
  example: EXAMPLE_TELEMETRY.stages,
});

export const BusyTimes = component('BusyTimes', {
  description: "Milliseconds: each stage's time, divided by how many batches it can work on at once.",
  fields: {
    list: figure('Waiting for the next inputs: listing folders and checking a dataset.'),
    read: Type.Number(),
    upload: Type.Number(),
    device: Type.Number(),
    resolve: Type.Number(),
    render: figure('Capping, counting and writing hits.'),
  },
  example: EXAMPLE_TELEMETRY.busyMs,
});

export const ScanTelemetry = component('ScanTelemetry', {
  fields: {
    backend: oneOfStrings(['gpu', 'cpu', 'mixed']),
    batches: int64(),
    ms: figure('From the start of the scan to its summary.'),
    frontier: int64({ description: 'Candidates that the filter found.' }),
    survivors: int64({ description: 'Candidates that verification kept.' }),
    requeues: int64({ description: 'How often work ran again, after an overflow or a lost worker.' }),
    stages: ref(StageTimes),
    busyMs: Type.Optional(ref(BusyTimes)),
    slowestStage: Type.Optional(
      oneOfStrings(
        SCAN_STAGES,
        'The stage with the most `busyMs`. A job that scanned nothing, or that an earlier release ran, has neither.',
      ),
    ),
  },
  example: EXAMPLE_TELEMETRY,
});

export const Summary = component('Summary', {
  fields: {
    status: oneOfStrings(STATUSES, '`complete` only if every byte met every rule and every hit was reported.'),
    inputs: int64(),
    bytes: int64(),
    hits: int64({ description: 'After filters and suppression, and before caps.' }),
    hitsByRule: Type.Unsafe<Record<string, number>>({ type: 'object', additionalProperties: int64() }),
    hitsByInput: Type.Optional(
      Type.Unsafe<Record<string, number>>({
        type: 'object',
        additionalProperties: int64(),
        description: 'With `countByInput`: the hits of each input that has any, by name.',
      }),
    ),
    unlistedHits: Type.Optional(
      int64({ description: 'The hits that `hitsByInput` leaves out, once it has 100,000 names.' }),
    ),
    suppressed: int64({ description: 'By `ignore` and `inlineAllow`.' }),
    skipped: Type.Array(ref(Skip), {
      description: 'The first 1,000 skips. Streams and jobs give every one as an event.',
    }),
    unlistedSkips: Type.Optional(Type.Integer({ minimum: 1, description: 'How many more skips there were, if any.' })),
    unfollowedLinks: Type.Optional(
      Type.Integer({
        minimum: 1,
        description: 'How many links in folders are broken or lead out of the roots, if any. They are no skips.',
      }),
    ),
    truncatedRules: Type.Array(Type.String(), { description: 'The rules that lost hits to a cap.' }),
    ruleset: text('Its name, or `(inline)`.'),
    telemetry: ref(ScanTelemetry),
    error: Type.Optional(ref(Problem)),
  },
  example: EXAMPLE_SUMMARY,
});

export const ScanResult = component('ScanResult', {
  fields: {
    hits: Type.Array(ref(Hit), { description: 'By input, `start` and `ruleId`.' }),
    summary: ref(Summary),
    next: Type.Optional(
      int64({ description: "In a page of a job's hits that is not the last: `after` for the next." }),
    ),
  },
  example: { hits: [EXAMPLE_HIT], summary: EXAMPLE_SUMMARY },
});

export const SarifLog = component('SarifLog', {
  description: 'SARIF 2.1.0 with one run. Skips and caps are notifications of its invocation.',
  additionalProperties: true,
  fields: { version: Type.String(), runs: Type.Array(Type.Object({}, { additionalProperties: true })) },
  example: { version: '2.1.0', runs: [{ tool: { driver: { name: 'hitstream', rules: [] } }, results: [] }] },
});
