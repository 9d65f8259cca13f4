/** A dataset's archive is unpacked once with every option on, and each scan picks what its own options call for. */
import { OnlyInput, renamed, skipItem, type Input, type SkipItem, type UnpackOptions } from '../../inputs/input.js';
import { chunksOf } from '../../inputs/spool/chunks.js';
import { MAX_SKIPS } from '../../inputs/unpack/skip-list.js';
import type { Skip } from '../../protocol/skip.js';
import type { Scanner } from '../../scan/scanner.js';
import type { Pack } from '../store/local-datasets.js';

/** Names here are what follows the archive's own. */
export interface Unpacked {
  /** In order, without the packed view of the archive itself. */
  readonly inputs: readonly Input[];
  readonly skips: readonly Skip[];
}

export async function unpackInto(
  pack: Pack,
  archive: Input,
  { unpacker, spool }: Pick<Scanner, 'unpacker' | 'spool'>,
  signal: AbortSignal,
): Promise<Unpacked> {
  const inputs: Input[] = [];
  const skips: Skip[] = [];
  const options = { decode: ['bom', 'archive'], wantsPacked: true, signal } as const;
  for await (const item of unpacker.unpack(new OnlyInput({ ...archive, name: '' }), options)) {
    if (item.type === 'skip') {
      if (item.skip.code === 'unreadable') throw new Error(item.skip.message);
      skips.push(item.skip);
    } else if (item.type === 'input' && item.content !== archive.content) {
      const stored = await pack.add(chunksOf(item.content, spool)).finally(() => item.content.close());
      inputs.push({ ...item, content: pack.content(stored) });
    }
  }
  await pack.finish();
  return { inputs, skips };
}

/** Whether it goes on the device. Packed views are read from disk by the few sets that want them. */
export function isPlaced({ view }: Input): boolean {
  return view?.kind !== 'packed';
}

/**
 * What unpacking `origin` with these options would give. Nothing where that cannot be told from what was kept: which
 * members lie within a nested archive, or which skips there would have been room for. The scan then unpacks it itself.
 */
export function replayArchive(
  { inputs, skips }: Unpacked,
  origin: Input,
  { decode, wantsPacked, isExcluded }: UnpackOptions,
): Iterable<Input | SkipItem> | undefined {
  const readsMarks = decode.includes('bom');
  if (!readsMarks && skips.length > 0) return undefined;
  if (isExcluded && skips.length >= MAX_SKIPS) return undefined;
  if (isExcluded && inputs.some((input) => !isPlaced(input) && isExcluded(origin.name + input.name))) return undefined;

  function* items(): Generator<Input | SkipItem> {
    const { index } = origin;
    for (const input of inputs) {
      const name = origin.name + input.name;
      if (isPlaced(input) ? isExcluded?.(name) : !wantsPacked) continue;
      const encoding = readsMarks ? input.encoding : undefined;
      yield renamed(input, name, index, { origin, encoding });
    }
    if (wantsPacked)
      yield { type: 'input', name: origin.name, index, content: origin.content, origin, view: { kind: 'packed' } };
    for (const skip of skips) {
      const input = origin.name + skip.input;
      if (!isExcluded?.(input)) yield skipItem(input, skip.code, skip.message);
    }
  }
  return items();
}
