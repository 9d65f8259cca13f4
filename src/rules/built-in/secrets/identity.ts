/** Credentials of identity providers and password managers. */
import { ALNUM, alnum, apart, BASE64_URL, base64Url, hex, IS_RANDOM, re, tagged } from '../parts.js';

// prettier-ignore
export const IDENTITY_RULES = [
  ...tagged('identity', [
    ['okta-api-token', 'Okta API token', 'critical', re`\bSSWS +(00${base64Url(40)})`],
    ['authress-access-key', 'Authress service client key', 'critical', apart(re`(?:sc|ext|scauth)_${ALNUM}{5,30}\.${ALNUM}{4,6}\.acc[_-][a-z0-9-]{10,32}\.[\w+/-]{30,}=*`)],
    ['ory-token', 'Ory API key or token', 'high', re`ory_(?:pat|wak|apikey|at|rt|st)_${BASE64_URL}{32,}(?:\.${BASE64_URL}{43})?`, IS_RANDOM],
    ['stytch-secret', 'Stytch project secret', 'critical', `secret-(?:live|test)-${BASE64_URL}{35}=`],
    ['jumpcloud-api-key', 'JumpCloud API key', 'critical', `jca_${alnum(36)}`, IS_RANDOM],
    ['intra42-client-secret', 'Client secret of the 42 schools', 'medium', `s-s4t2(?:ud|af)-${hex(64)}`],
    ['onepassword-secret-key', '1Password Secret Key', 'critical', apart(re`A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}\b`)],
  ]),
];
