/** Redacts one input, in this process or on a server. */
import { Readable } from 'node:stream';
import { MiB } from '../../base/limits.js';
import type { ScanOptions as SentOptions } from '../../client/index.js';
import type { Input } from '../../inputs/input.js';
import { readRuleReplacements } from '../../protocol/redaction.js';
import type { ScanFlags } from '../scan/flags.js';
import { GpuDemand } from '../scan/gpu-demand.js';
import type { ChosenRules } from '../scan/rules.js';
import type { StreamTarget } from '../scan/workload.js';
import type { RedactFlags } from './flags.js';

export interface Redactor {
  /** Throws if the output is not whole. */
  redact(source: Input | StreamTarget, signal: AbortSignal): AsyncIterable<Uint8Array>;
  close(): Promise<void>;
}

/** A stream that brings less than this in a few seconds has no use for a GPU. */
const BUSY_BYTES = 128 * MiB;
const NEVER = new Promise<void>(() => undefined);

export const scanFlagsOf = (flags: RedactFlags): ScanFlags => ({ ...flags, format: 'text' });

function optionsOf({ decode, priority }: RedactFlags): Pick<SentOptions, 'decode' | 'priority'> {
  return { ...(decode && { decode: [...decode] }), ...(priority && { priority }) };
}

export async function localRedactor(rules: ChosenRules, flags: RedactFlags, expectedBytes: number): Promise<Redactor> {
  const { replace, keepLast, format, redactKey: key } = flags;
  const redaction = { replace, keepLast, format, key, replaceByRule: readRuleReplacements(flags.replaceByRule ?? []) };
  const { inputsOf, startScanner } = await import('../scan/local.js');
  const demand = new GpuDemand(BUSY_BYTES);
  const { scanner, set, close } = await startScanner(rules, scanFlagsOf(flags), expectedBytes, demand);
  const output = { mediaType: 'application/json', isOrdered: true } as const;
  const request = {
    set,
    setName: rules.name,
    options: optionsOf(flags),
    hints: {},
    output,
    redaction,
    liveUntil: NEVER,
  };
  return {
    async *redact(source, signal) {
      yield* scanner.scan({ ...request, inputs: inputsOf([source], scanner.uploads, demand) }, signal).output();
    },
    close,
  };
}

export async function remoteRedactor(chosen: ChosenRules, flags: RedactFlags): Promise<Redactor> {
  const [{ connect, withAdvice }, { RemoteRules }, { chunksOfFile }] = await Promise.all([
    import('../remote/connection.js'),
    import('../remote/rules.js'),
    import('../remote/upload.js'),
  ]);
  const client = connect(flags.server!);
  const rules = await RemoteRules.open(client, chosen, scanFlagsOf(flags), false).catch((error: unknown) => {
    throw withAdvice(error);
  });
  const { replace, keepLast, replaceByRule, format, redactKey: key } = flags;
  const query = { ...optionsOf(flags), replace, keepLast, replaceByRule, format } as object;
  let stored: Promise<string | undefined> | undefined;
  return {
    async *redact(source, signal) {
      try {
        const ruleset = await (stored ??= rules.storedName());
        if (ruleset === undefined)
          throw new Error('--rules needs an admin key on a server: name a stored set with --ruleset');
        const chunks =
          source.type === 'stream' ? source.chunks : Readable.from(chunksOfFile(source.content), { highWaterMark: 1 });
        yield* client.redactUpload(ruleset, chunks, { ...query, name: source.name, key, signal });
      } catch (error) {
        throw withAdvice(error);
      }
    },
    close: () => rules.close(),
  };
}
