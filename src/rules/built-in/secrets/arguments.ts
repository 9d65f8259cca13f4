/** Passwords that only their place among the arguments of a call or a command gives away. */
import { anyOf, fallbacks, re } from '../parts.js';
import { PASSWORD_NAME } from './names.js';
import { CODE, REFERENCE, SAMPLE, STAND_IN, WORD } from './non-secrets.js';

const STRING = re`(?:"([^"\s]{6,})"|'([^'\s]{6,})')`;
const ARGUMENT = re`\s*(?:@?"[^"\n]*"|'[^'\n]*'|[\w$.]+)\s*,`;
const callOf = (names: string, before: number): string => re`(?:${names})\((?:${ARGUMENT}){${before}}\s*@?${STRING}`;

const AFTER_USER = anyOf(
  'NetworkCredential|PasswordAuthentication|UsernamePasswordCredentials|BasicAWSCredentials|PlainCredentials',
  re`[Bb]asicAuth|DigestAuth|Credentials\.basic|basic_auth|\.login|simple_bind(?:_s)?|\bauth ?= ?`,
);
const AFTER_HOST_AND_USER = 'DirectoryEntry|getConnection|mysqli?_p?connect|new (?:mysqli|PDO)|ldap_bind';

/** A word of a shell. One with a variable in it is no password, unless it is in single quotes. */
const SHELL_WORD = re`(?:'([^'\s]{6,})'|"([^"\s$]{6,})"|([\w!#*+./:=?@^~][\w!#%*+./:=?@^~-]{5,})(?:[\s;"']|$))`;
/** Other arguments, also on continued lines. */
const OTHERS = re`(?:\.exe)?(?: (?:[^\n|;&]|\\\r?\n)*?)?\s`;
const optionOf = (commands: string, option: string): string => re`\b(?:${commands})${OTHERS}${option}`;

const BEFORE_PASSWORD = anyOf(
  optionOf('curl', re`(?:-u ?|--(?:proxy-)?user[ =])[^\s:"']+:`),
  optionOf('mysql(?:dump|admin)?|mariadb', '-p'),
  optionOf('sshpass|(?i:psexec(?:64)?)|mongo(?:sh|dump|restore)|(?:docker|podman|oc|az|cf|registry) login', '-p +'),
  optionOf('sqlcmd|ipmitool|mosquitto_[ps]ub', '-P +'),
  optionOf('ldap(?:search|add|modify|delete)', '-w +'),
  optionOf('redis-cli', '-a +'),
  re` -(?:-(?:admin-|db-|root-|http-|docker-)?password|[Pp]assword|storepass|keypass) +`,
  ' -pass(?:in|out)? pass:',
);

const NO_ARGUMENT = [STAND_IN, REFERENCE, SAMPLE, { regexes: [re`^[A-Z_-]+$|^[\d.]+$|\\f[BIPR]|://`] }];

// prettier-ignore
export const ARGUMENT_RULES = fallbacks([
  ['generic-call-password', 'Password passed to a constructor or a call', 'medium',
    anyOf(callOf(AFTER_USER, 1), callOf(AFTER_HOST_AND_USER, 2), callOf('(?:[Ss]et|[Ww]ith)_?[Pp]assword', 0),
      re`(?i:(?:put|add|get|env|fetch|property)\(["'][\w.-]{0,40}${PASSWORD_NAME}["'], ?(?:default=)?)${STRING}`, re`(?i:ConvertTo-SecureString(?: -String| -AsPlainText| -Force)*) +${STRING}`),
    { minEntropy: 2.5, allow: [...NO_ARGUMENT, CODE] }],
  ['generic-command-password', 'Password on a command line', 'medium',
    anyOf(`${BEFORE_PASSWORD}${SHELL_WORD}`, re`${optionOf('curl', '(?:-u|--user)')} ["'][^\s:"']+:([^\s"'$]{6,})["']`),
    // After `--password`, a word is the next of a sentence.
    { minEntropy: 2.5, allow: [...NO_ARGUMENT, { regexTarget: 'match', regexes: [re`^\s-\S+ +["']?${WORD}+\W*$`] }] }],
]);
