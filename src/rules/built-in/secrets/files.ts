/** Secrets that their place in a file of a known format gives away. */
import { anyOf, BASE64, fallbacks, HEX, re } from '../parts.js';
import { QUOTED_CHAR } from './names.js';
import { CODE, EXPRESSION, REFERENCE, SAMPLE, STAND_INS, TEXT } from './non-secrets.js';

const PGPASS_FIELD = re`(?:[\w.$@-]+|\*)`;

/** Of Redis, OpenLDAP, keepalived and Cisco's IOS. */
const DIRECTIVE = anyOf(
  'requirepass|masterauth|rootpw|bindpw|auth_pass|snmp-server community|(?:tacacs|radius)-server key(?: [07])?',
  re`enable (?:secret|password)(?: \d)?|username \S+(?: privilege \d+)? (?:secret|password)(?: \d)?`,
);

// prettier-ignore
export const FILE_RULES = fallbacks([
  ['generic-pgpass-password', 'Password in a .pgpass entry', 'high',
    re`(?m:^|["' ])(?:/[a-z/]{0,20})?${PGPASS_FIELD.replace('+', '{1,100}')}:(?:[1-6]?543\d|6432|6543|25060|26257|\*):${PGPASS_FIELD}:${PGPASS_FIELD}:((?:[!#-&(-9;-\[\]-~]|\\[:\\]){4,})(?m:["'\r]|$)`,
    { allow: [...STAND_INS, { regexes: [re`^[\d*]+$`] }] }],
  ['generic-password-hash', 'Password hash in a shadow or htpasswd file', 'medium',
    re`\w:(\$(?:2[aby]\$\d\d|apr1|[156y]|argon2id?)\$[\w./+=,$]{30,})`, { minEntropy: 4 }],
  ['generic-dumped-hash', 'Password hash of Django or Kerberos', 'medium',
    anyOf(re`pbkdf2_sha(?:1|256)\$\d+\$\w+\$${BASE64}{27,}=`, re`\$krb5(?:tgs|asrep)\$\d\d\$\S{1,200}?\$${HEX}{64,}`), { minEntropy: 3 }],
  // After `::` the value is base64, and may go on in lines that begin with a space.
  ['generic-ldif-password', "Password or its hash in a directory's LDIF", 'high',
    re`(?i:userPassword|unicodePwd|olcRootPW)${anyOf(re`:: ?(${BASE64}{6,}(?:=?\r?\n ${BASE64}*)*=*)`, re`: (\{[A-Z][\w-]{1,20}\}[\w+/=$.,]{13,})`)}(?m:\r|$)`,
    { allow: [{ description: 'No base64, such as what it decodes to', regexes: [re`^[A-Z]?[a-z\d]+$|^(?:\w{4})*\w{1,3}$`] }] }],
  ['generic-windows-hash', 'Password hash from a dump of Windows accounts', 'medium', re`:\d{3,9}:${HEX}{32}:(${HEX}{32}):::`],
  ['generic-directive-password', 'Password after a directive of a configuration file', 'medium',
    re`(?m:^)[ \t]*${anyOf(`${DIRECTIVE}[ \t]+`, re`password[ \t]+`, 'psk=')}"?([!#-&(-~]{7,})"?(?: R[OW])?[ \t]*(?m:\r|$)`,
    { minEntropy: 2.5, allow: [...STAND_INS, CODE, REFERENCE, TEXT, EXPRESSION, SAMPLE] }],
  ['generic-netrc-entry', 'Password in a default .netrc entry, or before the login', 'high',
    anyOf(re`\bdefault\s{1,200}login +\S+\s+password +(${QUOTED_CHAR}{7,})`, re`\bmachine +\S+\s+password +(${QUOTED_CHAR}{7,})\s+login `),
    { minEntropy: 2.5, allow: [...STAND_INS, CODE, SAMPLE, { regexTarget: 'match', regexes: ['login +anonymous'] }] }],
]);
