/** Stores the inputs that a request brings for a job or a dataset. */
import { breather } from '../../base/breathe.js';
import type { Limits } from '../../base/limits.js';
import type { RootsAndBuckets } from '../../inputs/open.js';
import { checkInputs, type InputSpec, type TakeDataset } from '../../inputs/request.js';
import { chunksOf } from '../../inputs/spool/chunks.js';
import type { Spool } from '../../inputs/spool/spool.js';
import { InputTally } from '../../inputs/tally.js';
import type { Uploads } from '../../inputs/uploads/body.js';
import type { DatasetPin, JobInput } from './job-record.js';
import type { JobDraft } from './store.js';

export type Intake = (store: Pick<JobDraft, 'addContent'>) => Promise<JobInput[]>;

/** Refuses at once what a scan would refuse. */
export async function listedIntake(
  specs: readonly InputSpec[],
  places: RootsAndBuckets,
  pin: TakeDataset<DatasetPin>,
): Promise<Intake> {
  const checked = await checkInputs(specs, places, pin);
  return async (store) => {
    const inputs: JobInput[] = [];
    const breathe = breather();
    for (const input of checked) {
      await breathe();
      const { name } = input;
      if (input.type === 'bytes') inputs.push({ name, content: await store.addContent([input.bytes]) });
      else if (input.type === 'path') inputs.push({ name, path: input.path });
      else
        inputs.push(
          input.type === 's3' ? { name, s3: input.s3 } : { name, dataset: input.dataset, where: input.where },
        );
    }
    return inputs;
  };
}

export function uploadIntake(uploads: Uploads, { spool, limits }: { spool: Spool; limits: Limits }): Intake {
  return async (store) => {
    const inputs: JobInput[] = [];
    const tally = new InputTally(limits);
    for await (const upload of uploads) {
      if (upload.type === 'skip') {
        const { input: name, ...skip } = upload.skip;
        inputs.push({ name, skip });
      } else {
        const { name, content } = upload;
        inputs.push({ name, content: await store.addContent(chunksOf(content, spool)).finally(() => content.close()) });
      }
      tally.add(inputs.at(-1)!.name.length);
    }
    return inputs;
  };
}
