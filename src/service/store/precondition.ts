/** Conditional changes of a rule set or a dataset, as in RFC 9110. */
import { hash } from 'node:crypto';

/** Throws unless the change may be made to what has this entity tag, or to nothing. It is called as one step with the change. */
export type Precondition = (etag: string | undefined) => void;

/** With its quotes, as a header has it. `version` changes whenever what is stored does. */
export const etagOf = (version: string): string => `"${hash('sha256', version).slice(0, 32)}"`;
