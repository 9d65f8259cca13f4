/** Secrets that their place in a file of a known format gives away. */
import { BASE64, fallbacks, re } from '../parts.js';
import { STAND_IN, WORD } from './non-secrets.js';

/** The base64 of three printable characters, which few names look like four times in a row. */
const ENCODED_TEXT = '[I-Za-f][C-HS-Xi-ny-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]';
const PGPASS_FIELD = re`(?:[\w.$@-]+|\*)`;

// prettier-ignore
export const FILE_RULES = fallbacks([
  ['generic-pgpass-password', 'Password in a .pgpass entry', 'high',
    re`(?m:^|["' ])${PGPASS_FIELD.replace('+', '{1,100}')}:(?:543\d|6432|6543|25060|26257|\*):${PGPASS_FIELD}:${PGPASS_FIELD}:((?:[!#-&(-9;-\[\]-~]|\\[:\\]){4,})(?m:["'\r]|$)`,
    { allow: [STAND_IN, { regexes: [re`^[\d*]+$`] }] }],
  ['generic-kubernetes-secret', 'Value in the data of a Kubernetes Secret', 'high',
    re`: ["']?((?:${ENCODED_TEXT}){3}${BASE64}*=*)(?m:["'\r]|$)`,
    { required: [{ id: 'generic-kubernetes-kind', withinLines: 40 }], allow: [{ regexes: [`^${WORD}+$`] }] }],
  ['generic-kubernetes-kind', 'The kind of a Kubernetes Secret, which the rule for its data needs', 'info',
    re`\bkind"?: "?Secret\b`, { skipReport: true }],
  ['generic-password-hash', 'Password hash in a shadow or htpasswd file', 'medium',
    re`\w:(\$(?:2[aby]\$\d\d|apr1|[156y]|argon2id?)\$[\w./+=,$]{30,})`, { minEntropy: 4 }],
]);
