/** Credentials of code hosts, build services and package registries. */
import {
  ALNUM,
  alnum,
  anyOf,
  apart,
  BASE64,
  BASE64_URL,
  HEX,
  hex,
  IS_RANDOM,
  KEY_NAME,
  named,
  NOT_WORDS,
  re,
  tagged,
  UUID,
} from '../parts.js';

/** Newer tokens end in a version, a length and a checksum. */
const GITLAB_BODY = re`${BASE64_URL}{20,}(?:\.(?:[0-9a-z]{2}\.)?[0-9a-z]{9}\b)?`;

// prettier-ignore
export const DEVELOPMENT_RULES = [
  ...tagged('code-host', [
    ['github-personal-token', 'GitHub personal access token', 'critical', `ghp_${ALNUM}{36,}`],
    ['github-fine-grained-token', 'GitHub fine-grained personal access token', 'critical', re`github_pat_\w{82}\b`],
    ['github-app-token', 'GitHub OAuth, app or refresh token', 'critical', `gh[ousr]_${ALNUM}{36,}`],
    ['gitlab-personal-token', 'GitLab personal, project or group access token', 'critical', `glpat-${GITLAB_BODY}`, NOT_WORDS],
    ['gitlab-runner-token', 'GitLab runner token', 'high', `(?:glrtr?-|GR1348941)${GITLAB_BODY}`, NOT_WORDS],
    ['gitlab-service-token', 'GitLab deploy, trigger, job, agent, feed or application token', 'high',
      `gl(?:dt|ptt|cbt|agent|ft|imt|oas|soat|ffct)-${GITLAB_BODY}`, NOT_WORDS],
    ['bitbucket-token', 'Bitbucket app password or access token', 'critical',
      apart(anyOf(`ATBB${alnum(32)}`, `BBDC-${BASE64}{40,}`, re`ATCTT3x[\w=-]{100,}`))],
    ['atlassian-api-token', 'Atlassian API token', 'high', re`ATATT3[\w=-]{100,}`],
    ['sourcegraph-token', 'Sourcegraph token', 'high', `sgp_(?:${HEX}{16}_|local_)?${hex(40)}`],
  ]),
  ...tagged('build', [
    ['circleci-token', 'CircleCI token', 'high', re`CCIP(?:AT|RJ)_${ALNUM}{20,24}_[a-z0-9]{40,42}\b`],
    ['buildkite-token', 'Buildkite token', 'high', `bkua_${hex(40)}`],
    ['sonarqube-token', 'SonarQube token', 'medium', `sq[uap]_${hex(40)}`],
    ['snyk-token', 'Snyk token', 'medium', named(`snyk${KEY_NAME}`, re`${UUID}\b`)],
    ['postman-api-key', 'Postman API key', 'high', `PMAK-${HEX}{24}-${hex(34)}`],
    ['buildkite-agent-token', 'Buildkite agent, registry or portal token', 'high', re`bk(?:a[ajr]|ct|p(?:t|at|s))_[\w.-]{39,}\w`, IS_RANDOM],
    ['harness-token', 'Harness access token', 'high', re`[ps]at\.${BASE64_URL}{22}\.${HEX}{24}\.${alnum(20)}`],
    ['octopus-api-key', 'Octopus Deploy API key', 'high', apart(re`API-[A-Z0-9]{26,34}\b`), IS_RANDOM],
    ['bitrise-token', 'Bitrise access token', 'high', `bit[pw]at_${BASE64_URL}{60,}`, IS_RANDOM],
    ['dependency-track-api-key', 'Dependency-Track API key', 'high', apart(`odt_(?:${ALNUM}{8}_)?${alnum(32)}`), IS_RANDOM],
    ['infracost-api-key', 'Infracost API key', 'medium', apart(`ico-${alnum(32)}`), IS_RANDOM],
    ['readme-api-key', 'ReadMe API key', 'medium', re`rdme_[a-z0-9]{70}\b`],
    ['wakatime-api-key', 'WakaTime API key', 'medium', re`waka_${UUID}\b`],
  ]),
  ...tagged('package-registry', [
    ['npm-token', 'npm access token', 'critical', `npm_${alnum(36)}`, NOT_WORDS],
    ['npmrc-credential', 'Older npm token, or a password in .npmrc', 'critical',
      re`\b_(?:authToken|auth|password) ?= ?"?(${UUID}\b|(?:NpmToken\.)${UUID}|${BASE64}{16,}=*)`, { minEntropy: 3.2, allow: [{ regexes: ['^[A-Za-z]+$'] }] }],
    ['pypi-token', 'PyPI upload token', 'critical', `pypi-AgE(?:IcHlwaS5vcmc|NdGVzdC5weXBpLm9yZw)${BASE64_URL}{50,}`],
    ['rubygems-api-key', 'RubyGems API key', 'critical', `rubygems_${hex(48)}`],
    ['nuget-api-key', 'NuGet API key', 'critical', apart(re`oy2[a-z0-9]{43}\b`)],
    ['crates-io-token', 'crates.io token', 'critical', apart(`cio${alnum(32)}`), { minEntropy: 4, ...NOT_WORDS }],
    ['docker-hub-token', 'Docker Hub access token', 'critical', `dckr_[po]at_${BASE64_URL}{27,}`],
    ['docker-config-auth', 'Registry login in a Docker configuration', 'high',
      re`"auths\\?":\s*\{[^}]*?"auth\\?":\s*\\?"(${BASE64}{12,}=*)`],
    ['jfrog-token', 'JFrog API key or reference token', 'high', apart(anyOf(`AKCp${alnum(69)}`, `cmVmdGtu${alnum(56)}`))],
    ['clojars-token', 'Clojars deploy token', 'high', `CLOJARS_${hex(60)}`],
  ]),
];
