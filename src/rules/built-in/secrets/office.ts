/** Credentials of office, content and media services. */
import {
  alnum,
  ALNUM,
  anyOf,
  apart,
  BASE64_URL,
  base64Url,
  hex,
  HEX,
  IS_RANDOM,
  NOT_WORDS,
  re,
  tagged,
  UUID,
} from '../parts.js';

// prettier-ignore
export const OFFICE_RULES = [
  ...tagged('office', [
    ['notion-token', 'Notion token', 'high', apart(anyOf(`ntn_${alnum(46)}`, `secret_${alnum(43)}`)), NOT_WORDS],
    ['linear-api-key', 'Linear API key', 'high', `lin_(?:api|oauth)_${ALNUM}{40,}`],
    ['airtable-token', 'Airtable personal access token', 'high', re`pat${ALNUM}{14}\.${hex(64)}`],
    ['figma-token', 'Figma personal access token', 'high', `figd_${BASE64_URL}{40,}`],
    ['hubspot-token', 'HubSpot private app token', 'high', re`pat-(?:na|eu|ap)\d-${UUID}\b`],
    ['dropbox-token', 'Dropbox access token', 'high', apart(re`sl\.(?:u\.)?${BASE64_URL}{130,}`)],
    ['mapbox-secret-token', 'Mapbox secret token', 'high', re`sk\.eyJ1Ijoi${BASE64_URL}{20,}\.${base64Url(22)}`],
    ['mapbox-temporary-token', 'Mapbox temporary token', 'medium', re`tk\.eyJ1Ijoi${BASE64_URL}{20,}\.${base64Url(22)}`],
    ['adobe-client-secret', 'Adobe client secret', 'high', apart(`p8e-${base64Url(32)}`), IS_RANDOM],
    ['contentful-token', 'Contentful personal access token', 'high', `CFPAT-${BASE64_URL}{43,}`],
    ['frame-io-token', 'Frame.io token', 'high', `fio-u-${base64Url(64)}`],
    ['typeform-token', 'Typeform token', 'high', re`tfp_${ALNUM}{40,44}_${ALNUM}{12,}`],
    ['salesforce-token', 'Salesforce access or refresh token', 'high', anyOf(re`00D${ALNUM}{12}![\w.]{80,}`, re`5Aep861[\w.]{60,}`)],
    ['zoho-token', 'Zoho OAuth token', 'high', apart(re`1000\.${HEX}{32}\.${hex(32)}`)],
    ['zapier-webhook', 'Zapier webhook', 'medium', re`hooks\.zapier\.com/hooks/catch/(\d{4,}/[a-z0-9]{5,})`, { allow: [{ stopwords: ['123456', 'abcde'] }] }],
    ['ifttt-webhook', 'IFTTT webhook key', 'medium', re`maker\.ifttt\.com/(?:use|trigger/[\w-]+(?:/json)?/with/key)/(${BASE64_URL}{21,})`, IS_RANDOM],
    ['branch-key', 'Branch key or secret', 'low', apart(`(?:key|secret)_(?:live|test)_${alnum(32)}`), IS_RANDOM],
    ['riot-api-key', 'Riot Games API key', 'medium', re`RGAPI-[a-z0-9]{8}(?:-[a-z0-9]{4}){3}-[a-z0-9]{12}\b`],
  ]),
];
