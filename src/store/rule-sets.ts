/** Named rule sets, kept in memory for as long as the service runs. */
import { ServiceError } from '../errors.js';
import type { Compiled } from '../rules/compile.js';

/** The API keeps these names for built-in sets. */
const RESERVED_NAMES = ['pii', 'secrets'];

export class RuleSetStore {
  private readonly sets = new Map<string, Compiled>();

  list(): [string, Compiled][] {
    return [...this.sets].sort(([a], [b]) => (a < b ? -1 : 1));
  }

  require(name: string): Compiled {
    const compiled = this.sets.get(name);
    if (compiled) return compiled;
    throw new ServiceError(
      'ruleset_not_found',
      `There is no rule set named ${JSON.stringify(name)}: create it with PUT /v1/rulesets/{name}.`,
    );
  }

  checkWritable(name: string): void {
    if (RESERVED_NAMES.includes(name)) {
      throw new ServiceError('ruleset_reserved', `The name "${name}" is kept for a built-in set: choose another.`);
    }
  }

  /** Returns whether the name is new. Running scans keep the set that they began with. */
  put(name: string, compiled: Compiled): boolean {
    const isNew = !this.sets.has(name);
    this.sets.set(name, compiled);
    return isNew;
  }

  delete(name: string): void {
    this.checkWritable(name);
    this.require(name);
    this.sets.delete(name);
  }
}
