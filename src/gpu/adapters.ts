/**
 * Finds adapters. WebGPU cannot list them. The one way that the `webgpu` package documents is to ask for a name that
 * none has, and to read the error. Its wording is not promised, so test/gpu/dawn.test.js fails when it changes.
 */
import { create } from 'webgpu';

/** Dawn aborts the process once an instance is collected, so they live as long as the module. */
export const instances: GPU[] = [];

/** `wanted` is a backend and a name with a colon between them. */
export function requestAdapter(wanted?: string): Promise<GPUAdapter | null> {
  const [backend, ...name] = wanted?.split(':') ?? [];
  return requestWith(backend ? [`backend=${backend}`, `adapter=${name.join(':')}`] : []);
}

function requestWith(options: string[]): Promise<GPUAdapter | null> {
  // Dawn rounds timestamps to 65 µs, against web pages that spy, and a batch's kernels take little longer.
  instances.push(create([...options, 'disable-dawn-features=timestamp_quantization']));
  return instances.at(-1)!.requestAdapter({ powerPreference: 'high-performance' });
}

/** As `requestAdapter` takes them: the adapters of this model, and then the others of its backend. */
export async function listAdapters(model: string): Promise<string[]> {
  let listing = '';
  try {
    await requestWith(['adapter=(list)']);
  } catch (error) {
    listing = (error as Error).message;
  }
  const adapters = [...listing.matchAll(/backend: '(\w+)', name: '(.*)'/g)].map(([, backend, name]) => ({
    backend,
    name,
  }));
  const letters = (name = ''): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');
  const own = adapters.find(({ name }) => letters(name) === letters(model));
  // Another backend would only lead to the same cards again.
  const listed = adapters.filter(({ backend }) => backend === own?.backend);
  listed.sort((a, b) => Number(b.name === own!.name) - Number(a.name === own!.name));
  return listed.map(({ backend, name }) => `${backend!}:${name!}`);
}
