/** The build's last step: compiles the built-in sets, so that even a first scan with them answers at once. */
import { DEFAULT_LIMITS } from '../base/limits.js';
import { BUILT_IN_SETS } from '../rules/built-in/index.js';
import { jsonSource } from '../rules/source.js';
import { ship } from './cache.js';

ship(
  Object.fromEntries(
    Object.entries(BUILT_IN_SETS).map(([name, set]) => [
      name,
      { source: jsonSource(set), skipInvalid: false, limits: DEFAULT_LIMITS },
    ]),
  ),
);
