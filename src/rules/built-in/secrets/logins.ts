/** Logins in headers, addresses and SQL, in the spellings that `credentials.ts` does not have. */
import type { Allowlist } from '../../rule.js';
import { ALNUM, anyOf, BASE64, fallbacks, IS, QUOTE, re } from '../parts.js';
import { BARE_CHAR, MARKUP_END, RANDOM } from './names.js';
import { TO_NESTED } from './nested.js';
import { CODE, NOT_RANDOM, SAMPLE, STAND_INS } from './non-secrets.js';

const NO_SESSION: Allowlist = {
  description: 'A property in code',
  regexes: [re`^[A-Za-z_]+\d?(?:\.[A-Za-z_]+\d?)+$`],
};

// prettier-ignore
export const LOGIN_RULES = fallbacks([
  ['generic-authorization', 'Token in an Authorization header of any scheme', 'medium',
    re`(?i:authorization)${anyOf(`${IS}${QUOTE}?`, TO_NESTED)}[A-Z][A-Za-z-]{1,19} +(${RANDOM})(?:["'\s\\\]]|$|${MARKUP_END})`,
    { minEntropy: 3, allow: [...STAND_INS, NOT_RANDOM, { regexTarget: 'match', regexes: ['(?i)(?:basic|negotiate|ntlm) '] }] }],
  ['generic-session-cookie', 'Cookie that holds a session', 'low',
    re`(?:(?i:cookie)["']?[:=,] ?\[?["']?|"value": ?"|; ?)[\w.-]{0,40}(?i:session=|session[_-]?id=|sessid=|[._]sid=|\bsid=)([\w%+/.:|~-]{20,}=*)`,
    { minEntropy: 3, allow: [...STAND_INS, SAMPLE, NOT_RANDOM, NO_SESSION] }],
  ['generic-url-token', 'Token in place of the user in the URL of a repository', 'high',
    re`://(${ALNUM}{20,})(?::(?:x-oauth-basic)?)?@(?:github|gitlab|bitbucket|dev\.azure|git\.)`, { minEntropy: 3, allow: [...STAND_INS, NOT_RANDOM] }],
  ['generic-dsn-password', "Password in an address for Go's MySQL driver or for Oracle", 'high',
    anyOf(re`\w:([^\s:"'\x60]{4,64})@(?:tcp|unix)\(`, re`(?:jdbc:oracle:(?:thin|oci):|sqlplus (?:-\w )?)\w+/([^\s@"'/]{4,})@`), { allow: [...STAND_INS, SAMPLE] }],
  ['generic-sql-password', 'Password after a plugin, in double quotes or unquoted in SQL', 'medium',
    re`(?i:identified (?:with \w+ )?by) +${anyOf(re`["']([^\s"'\\]{7,})["']`, `(${BARE_CHAR}{7,})[; ]`)}`, { minEntropy: 2.8, allow: [...STAND_INS, CODE, SAMPLE, { regexTarget: 'match', regexes: [re`(?-i:by) +[^"']`] }] }],
  ['generic-aws-secret', 'AWS secret access key just after its id', 'critical',
    re`(?:AKIA|ASIA)[A-Z0-9]{16}[\s"',:;|]{1,8}(${BASE64}{40})(?:[\s"',;@]|$|${MARKUP_END})`, { minEntropy: 4.2 }],
  ['generic-signed-url', 'Signature of a link to Azure Storage or S3', 'medium',
    anyOf(re`[?&]sig=([A-Za-z0-9%]{43,})&(?:\w+=[^\s&"']*&)*sv=20`, re`X-(?:Amz|Goog)-Signature=([0-9a-f]{64})\b`), { minEntropy: 3.3 }],
]);
