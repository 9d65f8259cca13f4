/** Credentials of data stores and monitoring services. */
import {
  alnum,
  ALNUM,
  anyOf,
  apart,
  BASE64,
  BASE64_URL,
  base64Url,
  fallbacks,
  HEX,
  hex,
  IS_RANDOM,
  KEY_NAME,
  named,
  NOT_WORDS,
  re,
  tagged,
} from '../parts.js';

// prettier-ignore
export const DATA_RULES = [
  ...tagged('database', [
    ['databricks-token', 'Databricks token', 'high', apart(re`dapi${HEX}{32}(?:-\d)?\b`)],
    ['planetscale-token', 'PlanetScale token or password', 'high', `pscale_(?:tkn|pw|oauth)_${BASE64_URL}{32,}`],
    ['supabase-key', 'Supabase access token or secret key', 'critical',
      anyOf(`sbp_(?:oauth_|v0_)?${hex(40)}`, `sb_secret_${BASE64_URL}{31,}`), NOT_WORDS],
    ['neon-api-key', 'Neon API key', 'high', re`napi_[a-z0-9]{64}\b`, IS_RANDOM],
    ['clickhouse-cloud-secret', 'ClickHouse Cloud API secret', 'high', apart(`4b1d${alnum(38)}`), { minEntropy: 4.2 }],
    ['cockroachdb-api-key', 'CockroachDB Cloud API key', 'high', `CCDB1_${ALNUM}{22}_${alnum(40)}`],
    ['confluent-api-secret', 'Confluent Cloud API secret', 'high', apart(`cflt${BASE64}{60}`), { minEntropy: 4.5 }],
    ['astra-token', 'DataStax Astra token', 'high', `AstraCS:${ALNUM}{24}:${hex(64)}`],
    ['mongodb-atlas-secret', 'MongoDB Atlas service account secret', 'high', `mdb_sa_sk_${BASE64_URL}{32,}`, IS_RANDOM],
    ['prefect-api-key', 'Prefect API key', 'high', `pn[ub]_${alnum(36)}`, IS_RANDOM],
    ['dbt-token', 'dbt Cloud token', 'high', `dbt[cu]_${BASE64_URL}{40,}`, IS_RANDOM],
    ['xata-api-key', 'Xata API key', 'high', `xau_${ALNUM}{32,}`, IS_RANDOM],
  ]),
  // These mostly stand in a URL or a connection string, which have rules of their own.
  ...fallbacks([
    ['generic-database-password', 'Password of Aiven, Neon or Azure Cache for Redis', 'high',
      anyOf(`AVNS_${BASE64_URL}{15,}`, `npg_${alnum(12)}`, `${ALNUM}{33}AzCa${ALNUM}{6}=`), IS_RANDOM],
  ]),
  ...tagged('monitoring', [
    ['datadog-key', 'Datadog API or application key', 'high',
      named(`datadog${KEY_NAME}|dd[_-](?:api|app|application)[_-]key`, anyOf(hex(40), hex(32)))],
    ['new-relic-key', 'New Relic key', 'high', anyOf(re`NRAK-[A-Z0-9]{27}\b`, `NRI[IQ]-${base64Url(32)}`, re`${HEX}{32}FFFFNRAL\b`)],
    ['grafana-token', 'Grafana token', 'high',
      anyOf(`glsa_${ALNUM}{32}_${hex(8)}`, `glc_${BASE64}{32,}=*`, `eyJrIjoi${BASE64}{60,}=*`), { minEntropy: 4 }],
    ['sentry-token', 'Sentry token', 'high', anyOf(`sntry[ua]_${hex(64)}`, `sntrys_eyJ${BASE64}{20,}=*_${BASE64}{43}`)],
    ['dynatrace-token', 'Dynatrace token', 'high', re`dt0[cs]\d\d\.${ALNUM}{8,24}\.${alnum(64)}`],
    ['new-relic-rest-key', 'New Relic REST or admin key', 'high', anyOf(`NRRA-${hex(42)}`, `NRAA-${hex(27)}`)],
    ['honeycomb-key', 'Honeycomb ingest or management key', 'medium', re`hc[a-dx](?:ik_[a-z0-9]{58}|mk_[a-z0-9]{26}:[a-z0-9]{32})\b`],
    ['posthog-api-key', 'PostHog personal or secret API key', 'high', `ph[xs]_${ALNUM}{40,}`, IS_RANDOM],
    ['logfire-token', 'Logfire token', 'medium', re`pylf_v\d_[a-z]{2}_${ALNUM}{40,}`],
    ['maxmind-license-key', 'MaxMind licence key', 'medium', re`${ALNUM}{6}_${ALNUM}{29}_mmk\b`],
  ]),
];
