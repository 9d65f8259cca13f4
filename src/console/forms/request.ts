/** Sends a form as a scan or a job. Files go as an upload, which the browser reads from the disk as it sends. */
import type { Input, Job, ScanOptions, ScanRequest } from '../../client/index.js';
import { api } from '../api.js';
import { MiB, size } from '../format.js';
import type { Source } from '../results/run.js';
import { isSame } from '../ui/requests.js';
import { DraftError, tryReading, type Draft } from './draft.js';

/** An upload can only name a stored set, so files for a typed rule go inside the JSON, and through memory. */
export const MAX_INLINE_BYTES = 16 * MiB;

export const sizeOf = (files: readonly File[]): number => files.reduce((sum, file) => sum + file.size, 0);

type Request = { ruleset: string; upload: { files: readonly File[] } } | { body: () => Promise<ScanRequest> };

export function requestOf(draft: Draft): Request {
  const [rules, content] = [draft.rules.read(), draft.content.read()];
  if ('inputs' in content) return { body: async () => ({ ...rules, ...content }) };
  if ('ruleset' in rules) return { ...rules, upload: content };
  if (sizeOf(content.files) > MAX_INLINE_BYTES)
    throw new DraftError(
      `A typed rule takes up to ${size(MAX_INLINE_BYTES)} of files. Save it as a rule set, which takes any size.`,
    );
  return { body: async () => ({ ...rules, inputs: await Promise.all(content.files.map(inlined)) }) };
}

function inlined(file: File): Promise<Input> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: (reader.result as string).split(',')[1] ?? '' });
    reader.onerror = () => reject(unreadable(file));
    reader.readAsDataURL(file.slice());
  });
}

const unreadable = ({ name }: File): Error =>
  new DraftError(`${name} has changed or gone since it was chosen. Choose it again.`);

/** A browser refuses to send a file that has changed, and reports that as a network failure. */
export async function checked<Upload extends { files: readonly File[] }>(upload: Upload): Promise<Upload> {
  await Promise.all(upload.files.map((file) => tryReading(file).catch(() => Promise.reject(unreadable(file)))));
  return upload;
}

/** The form as it is now. Later edits do not change it. */
export function scanOf(draft: Draft): Source {
  const [request, content, chosen] = [requestOf(draft), draft.content.read(), draft.options.read()];
  const text = 'inputs' in content ? content.inputs[0]?.text : undefined;
  const files = 'files' in content ? content.files : text === undefined ? [] : [new File([text], 'text')];
  const snapshot = draft.snapshot();
  return {
    canRepeat: true,
    isOutdated: () => !isSame(draft.snapshot(), snapshot),
    text,
    names: files.map(({ name }) => name),
    fileOf: ({ input, inputIndex }) => (files[inputIndex]?.name === input ? files[inputIndex] : undefined),
    async events(reveal, signal) {
      const options = { ...chosen, reveal };
      return 'body' in request
        ? api().scanEvents({ ...(await request.body()), options }, { signal })
        : api().scanUploadEvents(request.ruleset, await checked(request.upload), { ...options, signal });
    },
    async sarif(reveal, signal) {
      const options = { ...chosen, reveal };
      return 'body' in request
        ? api().scanSarif({ ...(await request.body()), options }, { signal })
        : api().scanUploadSarif(request.ruleset, await checked(request.upload), { ...options, signal });
    },
  };
}

export async function startJob(
  draft: Draft,
  { labels, ...extra }: ScanOptions & { labels: Record<string, string> },
  signal: AbortSignal,
): Promise<Job> {
  const [request, options] = [requestOf(draft), { ...draft.options.read(), ...extra }];
  const label = Object.entries(labels).map((pair) => pair.join('='));
  const isLabelled = label.length > 0;
  return 'body' in request
    ? api().createJob({ ...(await request.body()), options, ...(isLabelled && { labels }) }, { signal })
    : api().createUploadJob(request.ruleset, await checked(request.upload), {
        ...options,
        ...(isLabelled && { label }),
        signal,
      });
}
