/** Scopes keep teams apart. A scope's rule sets and datasets are stored as `scope:name`, which is what an admin calls them. */
import { ServiceError } from '../../base/errors.js';

export const SCOPE = /^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$/;
/** The name of a rule set or a dataset, perhaps after its scope. */
export const SCOPED_NAME = /^([A-Za-z0-9_][A-Za-z0-9_.-]{0,63}:)?[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$/;

/** What a caller sees: its own scope, if it has one, or all. Every caller sees the rule sets that have no scope. */
export interface View {
  readonly scope?: string | undefined;
  readonly seesAll?: boolean;
}

export function scopeOf(name: string): string | undefined {
  const at = name.indexOf(':');
  return at < 0 ? undefined : name.slice(0, at);
}

export const withoutScope = (name: string): string => name.slice(name.indexOf(':') + 1);

/** The stored names that a caller's name may stand for. The first that exists counts. */
export function meaningsOf(name: string, view: View): string[] {
  const scope = scopeOf(name);
  if (scope !== undefined) return view.seesAll || scope === view.scope ? [name] : [];
  return view.scope === undefined ? [name] : [`${view.scope}:${name}`, name];
}

/** What the name stands for among the things that the caller may change. The refusal does not tell what exists. */
export function storedName(name: string, view: View): string {
  const [stored] = meaningsOf(name, view);
  if (stored !== undefined) return stored;
  throw new ServiceError('forbidden', "What comes before `:` in a name is a scope, and this is not the key's own.");
}

/** A stored thing as the caller is told of it. */
export function shown<T extends { name: string }>(thing: T, view: View): T & { scope?: string } {
  const scope = scopeOf(thing.name);
  if (scope === undefined) return thing;
  return { ...thing, scope, name: scope === view.scope ? withoutScope(thing.name) : thing.name };
}
