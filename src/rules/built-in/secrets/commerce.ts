/** Credentials of payment, blockchain, shop and shipping services. */
import {
  ALNUM,
  alnum,
  anyOf,
  apart,
  BASE64,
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
import { NOT_RANDOM, STAND_INS } from './non-secrets.js';

// prettier-ignore
export const COMMERCE_RULES = [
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
    ['plaid-sandbox-token', 'Plaid sandbox access token', 'low', re`access-sandbox-${UUID}\b`],
    ['razorpay-key-id', 'Razorpay key id', 'low', `rzp_(?:live|test)_${alnum(14)}`, IS_RANDOM],
    ['mercado-pago-token', 'Mercado Pago access token', 'critical', re`APP_USR-\d{10,}-\d{6}-${HEX}{32}-\d{6,}`],
    ['xendit-secret-key', 'Xendit secret key', 'critical', `xnd_(?:production|development)_${ALNUM}{40,}`],
    ['blockchain-node-key', 'Alchemy, Infura or QuickNode key in a URL', 'medium',
      re`(?:alchemy(?:api\.io|\.com)/(?:nft/)?v\d|infura\.io/(?:ws/)?v3|quiknode\.pro)/(${BASE64_URL}{21,})`, { minEntropy: 3.2, allow: [...STAND_INS, NOT_RANDOM] }],
    ['easypost-api-key', 'EasyPost API key', 'high', `EZ[AT]K${alnum(54)}`, IS_RANDOM],
    ['shippo-token', 'Shippo token', 'high', re`shippo_(?:live|test)_[0-9A-Fa-f]{40}\b`],
    ['duffel-token', 'Duffel access token', 'high', `duffel_(?:live|test)_${base64Url(43)}`],
  ]),
];
