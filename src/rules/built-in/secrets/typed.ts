/** Passwords as people and their scripts enter them: in forms, in statements, in protocols and in sentences. */
import { anyOf, fallbacks, re } from '../parts.js';
import { BARE_CHAR, QUOTED_CHAR } from './names.js';
import { CODE, NO_PASSWORD, NOT_RANDOM, REFERENCE, SAMPLE, shorterThan, STAND_INS } from './non-secrets.js';

const STRING = `["'](${QUOTED_CHAR}{7,})["']`;
/** The filters that leave any generated password alone. */
const NO_ENTRY = { minEntropy: 2.5, allow: [...STAND_INS, CODE, REFERENCE, SAMPLE] };

const PHP_VARIABLE = {
  regexes: [re`^\$[A-Za-z_]\w*(?:\[\w+\]|->\w+)$`, re`^\$[a-z_]*(?i:pass|pw|hash)[A-Za-z_]*\d\d?$`],
};
const MAX_EARLIER_COLUMNS = 6;
const COLUMN = re`\s*["\x60\[]?\w+["\x60\]]?,`;
const VALUE = re`\s*(?:N?'[^'\n]*'|[\w.-]+(?:\(\))?),`;
/** As many values come before the password as columns before its name. */
const INSERTED = Array.from(
  { length: MAX_EARLIER_COLUMNS + 1 },
  (_, count) =>
    re`(?:${COLUMN}){${count}}\s*["\x60\[]?(?i:(?:[a-z]+_)?passw(?:or)?d)["\x60\]]?(?:,[^()]*|\s*)\)\s*(?i:values)\s*\((?:${VALUE}){${count}}\s*N?'(${QUOTED_CHAR}{7,})'`,
);

// prettier-ignore
export const TYPED_RULES = fallbacks([
  ['generic-form-password', 'Password that a form is filled in with', 'medium',
    re`type=["']password["'](?: [\w-]+(?:="[^"<>\n]*")?){0,5} value=${STRING}`, NO_ENTRY],
  ['generic-typed-password', 'Password that a script types into a browser', 'medium',
    anyOf(re`(?i:password)["'\]]{1,3}\){1,2}\.(?:send_keys|[Ss]endKeys|type|fill)\(${STRING}`,
      re`\.(?:fill|type)\(["'][^,\n]{0,40}(?i:password)["'\]]{1,3}, ${STRING}`), NO_ENTRY],
  // The rule for columns reads every row, but does not see a statement that is escaped or encoded.
  ['generic-inserted-password', 'Password in the first row that SQL inserts', 'medium',
    re`(?i:insert into) [\w."\x60\[\]]+ ?\(${anyOf(...INSERTED)}`, { ...NO_ENTRY, allow: [...NO_ENTRY.allow, PHP_VARIABLE] }],
  ['generic-protocol-password', 'Password of an FTP or POP3 login, or a key for IPsec', 'medium',
    anyOf(re`\nPASS (${QUOTED_CHAR}{7,})\r?(?m:$)`, ` : PSK ${STRING}`), { minEntropy: 2.5, allow: [...NO_PASSWORD, NOT_RANDOM] }],
  ['generic-told-password', 'Password that a sentence gives', 'low',
    re`(?i:password) is:? ([A-Za-z]{0,15}\d(?:${BARE_CHAR}*[\w!#$%*+=@])?)[.,]?(?:\s|$)`,
    { minEntropy: 2.8, allow: [...NO_PASSWORD, NOT_RANDOM, shorterThan(8)] }],
]);
