/** Credentials of code hosts, build services, package registries and AI providers. */
import { ALNUM, alnum, anyOf, apart, BASE64, BASE64_URL, base64Url, HEX, hex, KEY_NAME, named } from './parts.js';
import { NOT_WORDS, re, tagged, UUID } from './parts.js';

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
    ['circleci-token', 'CircleCI token', 'high', `CCIP(?:AT|RJ)_${ALNUM}{20,24}_${hex(40)}`],
    ['buildkite-token', 'Buildkite token', 'high', `bkua_${hex(40)}`],
    ['sonarqube-token', 'SonarQube token', 'medium', `sq[uap]_${hex(40)}`],
    ['snyk-token', 'Snyk token', 'medium', named(`snyk${KEY_NAME}`, re`${UUID}\b`)],
    ['postman-api-key', 'Postman API key', 'high', `PMAK-${HEX}{24}-${hex(34)}`],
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
  ...tagged('ai', [
    ['openai-api-key', 'OpenAI API key', 'high',
      apart(`sk-${anyOf(`(?:proj|svcacct|admin|None)-${BASE64_URL}{40,}`, `${BASE64_URL}{20,}T3BlbkFJ${BASE64_URL}{20,}`, alnum(48))}`), NOT_WORDS],
    ['anthropic-api-key', 'Anthropic API key or token', 'high', re`sk-ant-[a-z]{3,5}\d\d-${BASE64_URL}{80,}`],
    ['hugging-face-token', 'Hugging Face token', 'high', apart(`(?:hf|api_org)_${alnum(34)}`), NOT_WORDS],
    ['groq-api-key', 'Groq API key', 'high', `gsk_${alnum(52)}`],
    ['xai-api-key', 'xAI API key', 'high', `xai-${alnum(80)}`],
    ['openrouter-api-key', 'OpenRouter API key', 'high', `sk-or-v1-${hex(64)}`],
    ['perplexity-api-key', 'Perplexity API key', 'high', `pplx-${alnum(48)}`],
    ['replicate-token', 'Replicate token', 'high', apart(`r8_${alnum(37)}`)],
    ['deepseek-api-key', 'DeepSeek or DashScope API key', 'high', apart(`sk-${hex(32)}`)],
    ['nvidia-api-key', 'NVIDIA API key', 'high', `nvapi-${base64Url(64)}`],
    ['pinecone-api-key', 'Pinecone API key', 'high', `pcsk_${ALNUM}{5,7}_${ALNUM}{50,}`],
    ['langsmith-api-key', 'LangSmith API key', 'high', `lsv2_(?:pt|sk)_${HEX}{32}_${hex(10)}`],
    ['cohere-api-key', 'Cohere API key', 'high', named(`cohere${KEY_NAME}`, alnum(40)), NOT_WORDS],
    ['mistral-api-key', 'Mistral API key', 'high', named(`mistral${KEY_NAME}`, alnum(32)), NOT_WORDS],
  ]),
];
