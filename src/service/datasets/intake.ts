/** Stores the content that a request brings for a dataset. */
import { ServiceError } from '../../base/errors.js';
import { checkInputs, type InputSpec, type Places } from '../../inputs/request.js';
import { chunksOf } from '../../inputs/spool/chunks.js';
import type { Spool } from '../../inputs/spool/spool.js';
import type { Uploads } from '../../inputs/uploads/body.js';
import type { Part } from '../store/dataset-record.js';
import type { Pack } from '../store/store.js';

/** An upload without a name has an empty one, until its place in the dataset is known. */
export type Intake = (pack: Pack) => Promise<Part[]>;

/** Refuses at once what a scan would refuse. */
export async function listedIntake(specs: readonly InputSpec[], places: Places): Promise<Intake> {
  const checked = await checkInputs(specs, places, (_dataset, _name, index) => {
    throw new ServiceError('invalid_request', `body/inputs/${index} is a dataset, and one cannot hold another.`);
  });
  return async (pack) => {
    const parts: Part[] = [];
    for (const [index, input] of checked.entries()) {
      const { name } = input;
      if ('bytes' in input) parts.push({ name, content: await pack.add([input.bytes]) });
      else parts.push('path' in input ? { name, path: specs[index]!.path! } : input);
    }
    return parts;
  };
}

export function uploadIntake(uploads: Uploads, spool: Spool): Intake {
  return async (pack) => {
    const parts: Part[] = [];
    for await (const upload of uploads) {
      if (upload.type === 'skip') {
        throw new ServiceError(
          'invalid_request',
          `${JSON.stringify(upload.skip.input)} cannot be stored. ${upload.skip.message}`,
        );
      }
      const { name, content } = upload;
      parts.push({ name, content: await pack.add(chunksOf(content, spool)).finally(() => content.close()) });
    }
    return parts;
  };
}
