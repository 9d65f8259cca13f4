/** Counts the inputs that a request lists or stores, and their names, since all of these are in memory at once. */
import { ServiceError } from '../base/errors.js';
import { limitError, MAX_DATASET_INPUTS, MAX_FIELD_TEXT, type Limits } from '../base/limits.js';

export class InputTally {
  inputs = 0;
  characters = 0;
  private datasets = 0;

  constructor(private readonly limits: Limits) {}

  add(nameLength: number, isDataset = false): void {
    if (++this.inputs > this.limits.maxInputs) throw limitError(this.limits, 'maxInputs');
    if (isDataset && ++this.datasets > MAX_DATASET_INPUTS)
      throw new ServiceError('limit_exceeded', `A request may list ${MAX_DATASET_INPUTS} datasets.`);
    this.addText(nameLength);
  }

  addText(length: number): void {
    if ((this.characters += length) <= MAX_FIELD_TEXT) return;
    const detail = `The names, paths and options of a request may have ${MAX_FIELD_TEXT} characters in all.`;
    throw new ServiceError('limit_exceeded', detail);
  }
}
