/** The names of rule sets. */
import { ServiceError } from '../../base/errors.js';

export const SET_NAME = /^[A-Za-z0-9_][A-Za-z0-9_.-]*$/;
export const MAX_SET_NAME = 128;
/** The set that `extend.useDefault` means, unless `--gitleaks-default` is given. */
export const GITLEAKS_BASE = 'gitleaks';

/** The sets in a list with commas, each once. */
export function namesIn(list: string): string[] {
  if (SET_NAME.test(list)) return [list];
  const names = [...new Set(list.split(',').map((name) => name.trim()))].filter(Boolean);
  if (names.length === 0) throw ruleSetNotFound(list);
  return names;
}

export function ruleSetNotFound(name: string): ServiceError {
  return new ServiceError(
    'ruleset_not_found',
    `There is no rule set named ${JSON.stringify(name)}: create it with PUT /v1/rulesets/{name}.`,
  );
}
