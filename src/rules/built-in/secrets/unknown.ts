/** Tokens with no rule of their own, which a provider's name or a prefix gives away. */
import { ALNUM, anyOf, fallbacks, HEX, IS, QUOTE, re, type Kind } from '../parts.js';
import { MARKUP_END } from './names.js';
import { NOT_RANDOM, RUN_TOGETHER, STAND_INS } from './non-secrets.js';

/** Providers with a token that has no prefix. Each list is a rule, so that its automaton stays within the budget. */
// prettier-ignore
const PROVIDERS = {
  ai: 'ai21 assemblyai baseten clarifai deepgram deepl diffbot elevenlabs openai anthropic cohere mistral serpapi wandb ollama zhipu',
  cloud: 'algolia cloudinary cloudflare fastly hetzner linode vultr netlify vercel ngrok okta auth0 heroku scaleway contentful',
  build: 'browserstack saucelabs codecov coveralls travis jenkins droneci sonar artifactory launchdarkly snyk pagerduty rollbar statuspage sumologic',
  mail: 'postmark mailjet mailgun mandrill sparkpost sendbird messagebird twilio vonage nexmo plivo intercom beamer mattermost',
  office: 'asana airtable trello zendesk freshdesk hubspot pipedrive eventbrite dropbox bitly flickr spotify twitch mixpanel',
  data: 'alchemy infura etherscan binance coinbase finnhub openweather openweathermap pyowm shodan virustotal ipinfo rapidapi newsapi nytimes',
  social: 'facebook twitter linkedin instagram discord telegram reddit tumblr foursquare yelp gitter pusher pubnub agora zoom vimeo',
  payment: 'adyen paypal braintree stripe squareup plaid gocardless razorpay paystack kraken kucoin bittrex gumroad freshbooks lemonsqueezy',
  monitoring: 'datadog newrelic sentry bugsnag airbrake logzio loggly splunk opsgenie amplitude honeycomb grafana looker confluent adafruit',
};

const PROVIDER_RULES = Object.entries(PROVIDERS).map(([family, names]): Kind => {
  const name = `(?i:${anyOf(...names.split(' '))}(?:[_.-]?(?:api|auth|login|crumb|client))?)`;
  return [
    `generic-${family}-provider-key`,
    `Random value assigned to the name of a provider: ${names.replaceAll(' ', ', ')}`,
    'medium',
    re`${name}(?:${IS}|', )${QUOTE}?(?:OAuth )?([A-Za-z0-9][\w-]{19,})(?:[^\w/-]|$)`,
    { minEntropy: 3, allow: [...STAND_INS, NOT_RANDOM] },
  ];
});

// prettier-ignore
export const UNKNOWN_RULES = fallbacks([
  ...PROVIDER_RULES,
  ['generic-prefixed-token', 'A short prefix and at least 32 random letters and digits', 'low',
    re`(?:^|[\s"'\x60=:])((?:[a-z]{2,10}[_-]){0,2}[a-z][a-z\d]{1,9}[_-]${ALNUM}{32,})(?:[\s"'\x60,;&)]|$|${MARKUP_END})`,
    { minEntropy: 3.5, allow: [...STAND_INS, RUN_TOGETHER, {
      description: 'A digest, a name, a public key or the id of an object',
      regexes: [re`[_-](?:[a-z\d]{32,40}|[\dA-F]+|${HEX}{48}|${HEX}{56}|${HEX}{64,})$`, re`^\D*$`, '(?:[A-Z][a-z]{3,}[0-9]*){2}', '^(?:sha\\d+|pk|pub|public|phc|cs|id|req|msg|resp|rs|chatcmpl|verification)[_-]|[_-](?:id|pk|pub|public)[_-]'],
      stopwords: ['abcdef', '123456'],
    }, { description: 'A digest in the record of a Python package', regexTarget: 'match', regexes: ['^=.*,$'] }] }],
]);
