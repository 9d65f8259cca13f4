/** Loads a package when it is first used, from code that cannot await. A scan that does not need it starts sooner. */
import { createRequire } from 'node:module';

// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- only the caller knows the package's type
export function lazyPackage<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(name) as T);
}
