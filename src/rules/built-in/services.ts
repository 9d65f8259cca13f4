/** Credentials of chat, mail, payment and office services. */
import { ALNUM, alnum, anyOf, apart, BASE64, BASE64_URL, base64Url, HEX, hex, KEY_NAME, named } from './parts.js';
import { NOT_WORDS, re, tagged, UUID } from './parts.js';

/** Some JSON writers escape it. */
const SLASH = re`\\?/`;

// prettier-ignore
export const SERVICE_RULES = [
  ...tagged('chat', [
    ['slack-token', 'Slack bot, user or configuration token', 'high',
      re`(?:xoxe\.)?xox[abceoprs]-(?:\d+-){1,4}${ALNUM}{16,}`],
    ['slack-app-token', 'Slack app-level token', 'high', re`xapp-\d-[A-Z0-9]{9,}-\d{9,}-${ALNUM}{32,}`],
    ['slack-webhook', 'Slack webhook', 'medium',
      re`(?:https:${SLASH}${SLASH})?hooks\.slack\.com${SLASH}(?:services|workflows|triggers)(?:${SLASH}[A-Z0-9]{8,}){2,3}${SLASH}${ALNUM}{23,}`],
    ['discord-bot-token', 'Discord bot token', 'high',
      apart(re`[MNO][DTjz][AEIMQUYcgk]${ALNUM}{21,23}\.${BASE64_URL}{6}\.${BASE64_URL}{27,}`), { minEntropy: 4.3 }],
    ['discord-webhook', 'Discord webhook', 'medium',
      re`(?:https:${SLASH}${SLASH})?discord(?:app)?\.com${SLASH}api${SLASH}(?:v\d+${SLASH})?webhooks${SLASH}\d{17,20}${SLASH}${BASE64_URL}{60,}`],
    ['teams-webhook', 'Microsoft Teams webhook', 'medium',
      re`webhook\.office\.com/webhookb2/[0-9a-f@-]+/IncomingWebhook/(${HEX}{32}/${UUID})`],
    ['telegram-bot-token', 'Telegram bot token', 'high', re`\d{8,10}:AA${base64Url(33)}`],
    ['twilio-api-key', 'Twilio API key id', 'medium', apart(`SK${hex(32)}`)],
    ['twilio-auth-token', 'Twilio auth token', 'high', named(`twilio${KEY_NAME}`, hex(32))],
    ['facebook-access-token', 'Meta access token', 'high', apart(re`EAA[B-Z]${ALNUM}{20,}Z[ABC]${ALNUM}{60,}\b`), { minEntropy: 5 }],
    ['x-bearer-token', 'X (Twitter) bearer token', 'high', apart(`A{21}[A-Za-z0-9%]{20,}%3D${ALNUM}{40,}`)],
  ]),
  ...tagged('mail', [
    ['sendgrid-api-key', 'SendGrid API key', 'high', re`SG\.${BASE64_URL}{22}\.${base64Url(43)}`],
    ['mailgun-api-key', 'Mailgun API key', 'high',
      anyOf(apart(`key-${hex(32)}`), named(`mailgun${KEY_NAME}`, `${HEX}{32}-${HEX}{8}-${hex(8)}`))],
    ['mailchimp-api-key', 'Mailchimp API key', 'high', re`${HEX}{32}-us\d\d?\b`],
    ['brevo-api-key', 'Brevo API or SMTP key', 'high', `x(?:key|smtp)sib-${HEX}{64}-${alnum(16)}`],
    ['resend-api-key', 'Resend API key', 'high', apart(`re_${ALNUM}{8}_${alnum(24)}`), { minEntropy: 4.1 }],
  ]),
  ...tagged('payment', [
    ['stripe-live-key', 'Stripe live secret or restricted key', 'critical', `[sr]k_(?:live|prod)_${ALNUM}{20,}`],
    ['stripe-test-key', 'Stripe test key', 'low', apart(`[sr]k_test_${ALNUM}{24,}`), NOT_WORDS],
    ['stripe-webhook-secret', 'Stripe or Svix webhook signing secret', 'high', `whsec_${BASE64}{32,}=*`],
    ['square-token', 'Square access token or application secret', 'critical',
      apart(anyOf(`sq0atp-${base64Url(22)}`, `sq0csp-${base64Url(43)}`, `EAAA[El]${base64Url(59)}`)), { minEntropy: 4 }],
    ['braintree-access-token', 'PayPal Braintree access token', 'critical', re`access_token\$production\$[a-z0-9]{16}\$${hex(32)}`],
    ['plaid-access-token', 'Plaid access token', 'critical', re`access-(?:production|development)-${UUID}\b`],
    ['paddle-api-key', 'Paddle API key', 'critical', `pdl_(?:live|sdbx)_apikey_[a-z0-9]{26}_${ALNUM}{22}_${alnum(3)}`],
    ['flutterwave-secret-key', 'Flutterwave secret key', 'critical', `FLWSECK(?:_TEST)?-${HEX}{32}-(?:[a-z0-9]+-)?X`],
    ['shopify-token', 'Shopify access token or shared secret', 'high', re`shp(?:at|ca|pa|ss)_[0-9A-Fa-f]{32}\b`],
  ]),
  ...tagged('office', [
    ['notion-token', 'Notion token', 'high', apart(anyOf(`ntn_${alnum(46)}`, `secret_${alnum(43)}`)), NOT_WORDS],
    ['linear-api-key', 'Linear API key', 'high', `lin_(?:api|oauth)_${ALNUM}{40,}`],
    ['airtable-token', 'Airtable personal access token', 'high', re`pat${ALNUM}{14}\.${hex(64)}`],
    ['figma-token', 'Figma personal access token', 'high', `figd_${BASE64_URL}{40,}`],
    ['hubspot-token', 'HubSpot private app token', 'high', re`pat-(?:na|eu|ap)\d-${UUID}\b`],
    ['dropbox-token', 'Dropbox access token', 'high', apart(re`sl\.(?:u\.)?${BASE64_URL}{130,}`)],
    ['mapbox-secret-token', 'Mapbox secret token', 'high', re`sk\.eyJ1Ijoi${BASE64_URL}{20,}\.${base64Url(22)}`],
  ]),
];
