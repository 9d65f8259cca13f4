/**
 * The objects that an address stands for. Like a path, `logs` is the object of that name and all under `logs/`. Only
 * where there is neither is it a bare prefix, which takes in `logs-old/a` too.
 */
import { asFolder, type Address } from './address.js';
import type { Client, Page, S3Object } from './client.js';
import { S3Failure } from './failure.js';

/** With `after`, which is a key that it gave before, it goes on from there. Without, finding nothing is a failure. */
export async function* listObjects(
  client: Client,
  { bucket, key }: Address,
  after: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<S3Object> {
  const folder = asFolder(key);
  const under = (prefix: string): AsyncGenerator<S3Object> =>
    withPrefix(client, { bucket, key: prefix }, signal, after);
  let named: S3Object | undefined;
  let hasAny = false;
  if (after !== undefined && after !== key) {
    yield* under(after.startsWith(folder) ? folder : key);
    return;
  }
  try {
    const looked = key === folder ? undefined : await client.head(bucket, key, signal).catch(asRefusal);
    if (looked && !(looked instanceof S3Failure)) named = looked;
    if (named && after === undefined) yield named;
    for await (const object of under(folder)) {
      hasAny = true;
      yield object;
    }
    if (after !== undefined) return;
    if (looked instanceof S3Failure && looked.kind === 'denied') {
      // The listing tells whether the object that could not be looked at exists. If so, it is the first.
      const first = await under(key).next();
      if (!first.done && first.value.key === key) throw looked;
    }
    if (named ?? hasAny) return;
    for await (const object of key === folder ? [] : under(key)) {
      hasAny = true;
      yield object;
    }
  } catch (error) {
    // Reading one object needs no right to list. An empty one, though, may be some tool's mark for a folder.
    const isOneObject = named !== undefined && named.size > 0 && !hasAny;
    if (isOneObject && error instanceof S3Failure && error.kind === 'denied') return;
    throw error;
  }
  if (!hasAny) throw new S3Failure('No object has this key or prefix.', 'missing');
}

/** The answer to HEAD has no body to name a cause, so a refusal is left for the listing to explain. */
function asRefusal(error: unknown): S3Failure {
  if (error instanceof S3Failure && (error.kind === 'missing' || error.kind === 'denied')) return error;
  throw error;
}

async function* withPrefix(
  client: Client,
  { bucket, key: prefix }: Address,
  signal: AbortSignal,
  after?: string,
): AsyncGenerator<S3Object> {
  let coming: Promise<Page> | undefined = client.page(bucket, prefix, signal, after);
  while (coming) {
    const { objects, next }: Page = await coming;
    coming = next === undefined ? undefined : client.page(bucket, prefix, signal, after, next);
    // A failure is thrown in its turn.
    coming?.catch(() => undefined);
    for (const object of objects) {
      const isFolderMarker = object.size === 0 && object.key.endsWith('/');
      if (!isFolderMarker && object.key.startsWith(prefix)) yield object;
    }
  }
}
