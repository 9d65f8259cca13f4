/** Stores the inputs of a new job. */
import { checkInputs, type InputSpec } from '../../inputs/request.js';
import { chunksOf } from '../../inputs/spool/chunks.js';
import type { Spool } from '../../inputs/spool/spool.js';
import type { Uploads } from '../../inputs/uploads/body.js';
import type { JobInput } from '../store/job-record.js';
import type { JobDraft } from '../store/store.js';
import type { JobHost } from './run.js';

export type Intake = (draft: JobDraft) => Promise<JobInput[]>;

/** Refuses at once what a scan would refuse. Its datasets are kept as they are now until `signal` aborts. */
export async function listedIntake(specs: readonly InputSpec[], host: JobHost, signal: AbortSignal): Promise<Intake> {
  const { datasets } = host;
  const checked = await checkInputs(specs, host, async (datasetName, name, index) => {
    const dataset = datasets.pin(datasetName);
    await datasets.open(dataset, { name, index }, signal);
    return { name, dataset };
  });
  return async (draft) => {
    const inputs: JobInput[] = [];
    for (const [index, input] of checked.entries()) {
      const { name } = input;
      if ('bytes' in input) {
        inputs.push({ name, content: await draft.addContent([input.bytes]) });
      } else {
        inputs.push('path' in input ? { name, path: specs[index]!.path! } : input);
      }
    }
    return inputs;
  };
}

export function uploadIntake(uploads: Uploads, spool: Spool): Intake {
  return async (draft) => {
    const inputs: JobInput[] = [];
    for await (const upload of uploads) {
      if (upload.type === 'skip') {
        const { input: name, ...skip } = upload.skip;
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
