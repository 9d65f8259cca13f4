/** Sends the Scan view's rules and content as a redaction. */
import { ConnectionError, type RedactOptions } from '../../../client/index.js';
import { api } from '../../api.js';
import type { Draft } from '../../forms/draft.js';
import { checked, requestOf } from '../../forms/request.js';

export interface Redacted {
  readonly name: string;
  readonly content: Blob;
  /** For what was pasted. */
  readonly text?: string | undefined;
}

type Replacing = Pick<RedactOptions, 'replace' | 'keepLast' | 'key'>;

/** Gives every input or none. */
export async function redact(draft: Draft, replacing: Replacing, signal: AbortSignal): Promise<Redacted[]> {
  const [request, { decode }] = [requestOf(draft), draft.options.read()];
  const options = { ...replacing, ...(decode && { decode }) };
  if ('body' in request) {
    const { inputs } = await api().redact({ ...(await request.body()), options }, { signal });
    const bytesOf = (base64 = ''): BlobPart => Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    return inputs.map(({ name, text, base64 }) => ({ name, text, content: new Blob([text ?? bytesOf(base64)]) }));
  }
  const all: Redacted[] = [];
  for (const file of (await checked(request.upload)).files) {
    // The browser may keep a Blob on the disk.
    const parts: Blob[] = [];
    try {
      for await (const chunk of api().redactUpload(request.ruleset, file, { ...options, name: file.name, signal }))
        parts.push(new Blob([chunk as BlobPart]));
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      const advice = 'Scan it to see whether some of it is skipped, and check that the service is running.';
      throw new Error(`${file.name} was not redacted to its end. ${advice}`, { cause: error });
    }
    all.push({ name: file.name, content: new Blob(parts) });
  }
  return all;
}

/** `d/export.csv` becomes `export.redacted.csv`, so that it is not taken for the original. */
export function fileNameOf({ name, text }: Redacted): string {
  if (text !== undefined) return 'redacted.txt';
  const base = name.slice(name.lastIndexOf('/') + 1);
  const dot = base.lastIndexOf('.');
  return dot > 0 ? `${base.slice(0, dot)}.redacted${base.slice(dot)}` : `${base}.redacted`;
}
