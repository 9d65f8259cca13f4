/** The schemas of scan requests. */
import { Type } from 'typebox';
import { MAX_TIMER_MS } from '../../src/base/limits.js';
import { FORCED_MODES, FORCED_TOPOLOGIES, PRIORITIES } from '../../src/dispatch/hints.js';
import { DECODINGS } from '../../src/protocol/decodings.js';
import type { JsonSource } from '../../src/rules/source.js';
import { MAX_CONTEXT_LINES } from '../../src/scan/options.js';
import {
  component,
  flag,
  int64,
  name,
  oneOfStrings,
  parsedAs,
  queryOf,
  RawBytes,
  ref,
  text,
  u16,
  u32,
} from './common.js';
import { EXAMPLE_RULE, Rule, scopeFields } from './rules.js';

export const scanOptions = {
  reveal: Type.Optional(flag('Add the matched `text` and its `lineText` to each hit.')),
  context: Type.Optional(
    int64({
      minimum: 0,
      maximum: MAX_CONTEXT_LINES,
      description: 'With `reveal`, add this many lines `before` and `after`.',
    }),
  ),
  revealSecret: Type.Optional(
    flag('Add `secretText` and `hiddenHashes`, for a program that compares secrets. Both give the secret away.'),
  ),
  countOnly: Type.Optional(flag('Give only the summary.')),
  countByInput: Type.Optional(flag('Add `hitsByInput` to the summary.')),
  maxHitsPerRule: Type.Optional(
    int64({ minimum: 0, description: "Report only each rule's first so many hits. Counts stay exact." }),
  ),
  timeoutMs: Type.Optional(int64({ minimum: 1, maximum: MAX_TIMER_MS, description: 'A deadline for the scan.' })),
  priority: Type.Optional(oneOfStrings(PRIORITIES, 'By default `normal`.')),
  decode: Type.Optional(
    Type.Array(oneOfStrings(DECODINGS), {
      description:
        'By default all for `secrets`, `pii` and gitleaks rules, and `bom` and `archive` for others, with `percent` and `address` for indicators. `[]` scans the bytes as they are.',
    }),
  ),
  ignore: Type.Optional(Type.Array(Type.String(), { description: 'Fingerprints to suppress: a baseline.' })),
  inlineAllow: Type.Optional(flag('Suppress hits on a line with `gitleaks:allow` or `hitstream:allow`.')),
  inlineAllowSecrets: Type.Optional(
    flag('Like `inlineAllow`, but not for indicators, nor for rules with the tag `pii`.'),
  ),
  commit: Type.Optional(
    Type.String({
      maxLength: 256,
      description: "The commit that the inputs are from, for hits and for allowlists' `commits`.",
    }),
  ),
};

export const ScanOptions = component('ScanOptions', {
  additionalProperties: false,
  fields: scanOptions,
  example: { reveal: true, maxHitsPerRule: 100 },
});

export const hintFields = {
  graphNodeCount: Type.Optional(u32('The states of the compiled rules.')),
  graphEdgeCount: Type.Optional(u32('Their transitions.')),
  frontierDensityBps: Type.Optional(u16('The active share of the graph, where 10000 is all of it.')),
  memoryPressureBps: Type.Optional(u16('The used share of device memory, where 10000 is all of it.')),
  hotOpcodeCount: Type.Optional(u32('How many rules take most of the work.')),
  hotWindowCount: Type.Optional(u32('How many ranges are scanned often.')),
  // The field has 64 bits, but a bound that high would not survive in the clients made from this document.
  requeueCount: Type.Optional(int64({ minimum: 0, description: 'How often work has run again.' })),
  maxPriorityAge: Type.Optional(u32('The age of the oldest waiting work.')),
  workgroupSizeX: Type.Optional(u32('The most lanes in a workgroup.', 1)),
  workerGroups: Type.Optional(u32('The workgroups wanted; 0 derives them.')),
  hitCapacity: Type.Optional(u32('The slots in the hit ring; 0 derives them.')),
  topology: Type.Optional(oneOfStrings(FORCED_TOPOLOGIES, 'Forces the topology.')),
  executionMode: Type.Optional(oneOfStrings(FORCED_MODES, 'Forces the mode; `jit` waits for its compile.')),
};

export const Hints = component('Hints', {
  description: 'They feed the launch policy, or force the launch. They change how a scan runs, never its hits.',
  additionalProperties: false,
  fields: hintFields,
  example: { topology: 'sparse_frontier', hitCapacity: 4096 },
});

const TIME = 'an RFC 3339 time, a day in UTC, or an age such as `12h` or `30d`';

export const selectionFields = {
  name: Type.Optional(Type.String({ ...name('Only inputs with exactly this name.'), minLength: 1 })),
  prefix: Type.Optional(Type.String({ ...name('Only inputs whose names begin with this.'), minLength: 1 })),
  addedSince: Type.Optional(name(`Only inputs that were added then or later: ${TIME}.`)),
  addedBefore: Type.Optional(name(`Only inputs that were added earlier: ${TIME}.`)),
};

export const Selection = component('Selection', {
  description: 'Part of a `dataset`: the inputs, and the files in its folders, for which every field holds.',
  additionalProperties: false,
  fields: selectionFields,
  example: { prefix: 'web/', addedSince: '7d' },
});

const EXAMPLE_INPUT = { name: 'config.env', text: 'KEY=tok_ab12cd34\n' };

export const Input = component('Input', {
  description: 'Has exactly one of `text`, `base64`, `path`, `s3` and `dataset`.',
  additionalProperties: false,
  fields: {
    name: Type.Optional(name('By default the `path` or `s3` as given, or `input-N` with N from 0.')),
    text: Type.Optional(parsedAs<Uint8Array>(text('Scanned as UTF-8.'))),
    base64: Type.Optional(parsedAs<Uint8Array>(text('Any bytes.'))),
    path: Type.Optional(Type.String({ minLength: 1, description: 'A file or folder under a `--root`.' })),
    s3: Type.Optional(
      name('An object or prefix in an `--s3-bucket`, as `s3://bucket/key`. The key is not percent-encoded.'),
    ),
    dataset: Type.Optional(name('A dataset. Its inputs keep their names, below `name` if that is given.')),
    where: Type.Optional(ref(Selection)),
  },
  example: EXAMPLE_INPUT,
});

export const ScanRequest = component('ScanRequest', {
  description: 'Has either `ruleset`, or `rules`, `extends` or both.',
  additionalProperties: false,
  fields: {
    ruleset: Type.Optional(name('The name of a rule set, or several with commas.')),
    rules: Type.Optional(parsedAs<JsonSource>(Type.Array(ref(Rule)))),
    ...scopeFields,
    inputs: Type.Array(ref(Input), { minItems: 1 }),
    options: Type.Optional(ref(ScanOptions)),
    hints: Type.Optional(ref(Hints)),
  },
  example: { rules: [EXAMPLE_RULE], inputs: [EXAMPLE_INPUT] },
});

/** The parts of a route's schema that a scan and a job share when the body is the content. */
export const uploadRequest = {
  description:
    'The body is the content, whatever its type, unless it is a JSON scan request. In `multipart/form-data`, each part is an input.',
  params: Type.Object({ ruleset: Type.String({ examples: ['tokens'] }) }),
  querystring: queryOf({
    name: Type.Optional(name("The input's name; by default `input-0`.")),
    ...scanOptions,
    ...hintFields,
  }),
  body: {
    content: {
      'application/octet-stream': { schema: RawBytes },
      'multipart/form-data': { schema: Type.Object({ file: Type.Array(RawBytes) }) },
    },
  },
};
