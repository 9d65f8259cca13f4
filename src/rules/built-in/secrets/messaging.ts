/** Credentials of chat, social and mail services. */
import {
  ALNUM,
  alnum,
  anyOf,
  apart,
  BASE64_URL,
  base64Url,
  HEX,
  hex,
  KEY_NAME,
  keyedHex,
  named,
  re,
  tagged,
  UUID,
} from '../parts.js';

/** Some JSON writers escape it. */
const SLASH = re`\\?/`;

// prettier-ignore
export const MESSAGING_RULES = [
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
    ['telegram-bot-token', 'Telegram bot token', 'high', re`\d{8,10}:AA${anyOf(base64Url(33), base64Url(32))}`],
    ['twilio-api-key', 'Twilio API key id', 'medium', apart(`SK${hex(32)}`)],
    ['twilio-auth-token', 'Twilio auth token', 'high', named(`twilio${KEY_NAME}`, hex(32))],
    ['facebook-access-token', 'Meta access token', 'high', apart(re`EAA[B-Z]${ALNUM}{20,}Z[ABC]${ALNUM}{60,}\b`), { minEntropy: 5 }],
    ['x-bearer-token', 'X (Twitter) bearer token', 'high', apart(`A{21}[A-Za-z0-9%]{20,}%3D${ALNUM}{40,}`)],
    ['slack-session-cookie', 'Slack session cookie', 'high', `xoxd-[A-Za-z0-9+/%]{60,}=*`],
    ['teams-legacy-webhook', 'Microsoft Teams webhook on outlook.office.com', 'medium',
      re`outlook\.office(?:365)?\.com/webhook/[0-9a-f@-]+/IncomingWebhook/(${HEX}{32}/${UUID})`],
    ['mattermost-webhook', 'Mattermost webhook', 'medium', re`(?i:mattermost)[\w.:-]{0,60}/hooks/([a-z0-9]{26})\b`],
    ['lark-webhook', 'Lark or Feishu webhook', 'medium', re`/open-apis/bot/v2/hook/(${UUID})`],
    ['wecom-webhook', 'WeCom webhook', 'medium', re`/cgi-bin/webhook/send\?key=(${UUID})`],
    ['slack-legacy-token', 'Older Slack token with a short secret', 'high', re`xox[abops]-(?:\d{8,}-){3}${HEX}{6,15}\b`, { minEntropy: 3.3, allow: [{ stopwords: ['1234567'] }] }],
    ['instagram-access-token', 'Instagram access token', 'high', apart(`IG(?:QV|QW|AA)${BASE64_URL}{100,}`), { minEntropy: 4.7 }],
    ['twitch-stream-key', 'Twitch stream key', 'medium', apart(re`live_\d{6,12}_${ALNUM}{30,}`)],
  ]),
  ...tagged('mail', [
    ['sendgrid-api-key', 'SendGrid API key', 'high', re`SG\.${BASE64_URL}{22}\.${base64Url(43)}`],
    ['mailgun-api-key', 'Mailgun API key', 'high',
      anyOf(apart(`key-${hex(32)}`), named(`mailgun${KEY_NAME}`, `${HEX}{32}-${HEX}{8}-${hex(8)}`))],
    ['mailchimp-api-key', 'Mailchimp API key', 'high', re`${HEX}{32}-us\d\d?\b`],
    ['brevo-api-key', 'Brevo API or SMTP key', 'high', `x(?:key|smtp)sib-${HEX}{64}-${alnum(16)}`],
    ['resend-api-key', 'Resend API key', 'high', apart(`re_${ALNUM}{8}_${alnum(24)}`), { minEntropy: 4.1 }],
    ['mailersend-token', 'MailerSend token', 'high', re`mlsn\.${hex(64)}`],
    ['klaviyo-private-key', 'Klaviyo private key', 'high', apart(`pk_${keyedHex(34)}`)],
    ['onesignal-api-key', 'OneSignal API key', 'high', `os_v2_(?:app|org)_[a-z2-7]{90,}`],
  ]),
];
