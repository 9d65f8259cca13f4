/** Stores the inputs of a new job. */
import { defaultName, type Content, type Inputs } from '../inputs/input.js';
import { listedInputs, type InputSpec } from '../inputs/listed.js';
import type { Spool } from '../inputs/spool.js';
import { limitError, MiB } from '../limits.js';
import type { JobDraft } from '../store/store.js';
import type { JobInput } from './job.js';
import type { JobHost } from './run.js';

export type Intake = (draft: JobDraft) => Promise<JobInput[]>;

/** Refuses at once what a scan would refuse. */
export async function listedIntake(specs: readonly InputSpec[], { roots, uploads, limits }: JobHost): Promise<Intake> {
  await listedInputs(specs, roots, uploads);
  return async (draft) => {
    const inputs: JobInput[] = [];
    for (const [index, { name, text, base64, path }] of specs.entries()) {
      if (path !== undefined) {
        inputs.push({ name: name ?? path, path });
        continue;
      }
      const bytes = base64 === undefined ? Buffer.from(text!) : Buffer.from(base64, 'base64');
      if (bytes.length > limits.maxInput) throw limitError(limits, 'maxInput');
      inputs.push({ name: name ?? defaultName(index), content: await draft.addContent([bytes]) });
    }
    return inputs;
  };
}

export function uploadIntake(uploads: Inputs, spool: Spool): Intake {
  return async (draft) => {
    const inputs: JobInput[] = [];
    for await (const upload of uploads) {
      if ('code' in upload) {
        const { input: name, ...skip } = upload;
        inputs.push({ name, skip });
        continue;
      }
      try {
        inputs.push({ name: upload.name, content: await draft.addContent(chunksOf(upload.content, spool)) });
      } finally {
        upload.content.close();
      }
    }
    return inputs;
  };
}

/** Reads an upload as it arrives, giving its room in the spool back as it goes. */
async function* chunksOf(content: Content, spool: Spool): AsyncGenerator<Uint8Array> {
  for (let start = 0; ;) {
    if (content.error) throw content.error;
    const end = Math.min(content.length, start + 4 * MiB);
    if (end === start) {
      if (content.ended) return;
      await new Promise<void>((resolve) => (content.onChange = resolve));
      continue;
    }
    const source = content.source(start, end);
    if (source.kind === 'file') throw new Error('An upload is never a file');
    if (source.kind === 'inline') yield source.bytes;
    else for (const { position, length } of source.extents) yield await spool.read(position, length);
    content.release((start = end));
  }
}
