/** Passwords that only their place among the arguments of a call or a command gives away. */
import { anyOf, fallbacks, re } from '../parts.js';
import { MARKUP_END, PASSWORD_NAME, QUOTED_CHAR, RANDOM } from './names.js';
import { CODE, EXPRESSION, NO_PASSWORD, NOT_RANDOM, REFERENCE, SAMPLE, STAND_INS, TEXT, WORD } from './non-secrets.js';

const STRING = re`(?:"([^"\s]{6,})"|'([^'\s]{6,})')`;
const ARGUMENT = re`\s*(?:@?"[^"\n]*"|'[^'\n]*'|[\w$.]+)\s*,`;
const callOf = (names: string, before: number): string => re`(?:${names})\((?:${ARGUMENT}){${before}}\s*[@b]?${STRING}`;

const AFTER_USER = anyOf(
  'NetworkCredential|PasswordAuthentication|UsernamePasswordCredentials|BasicAWSCredentials|PlainCredentials',
  re`[Bb]asicAuth|DigestAuth|Credentials\.basic|basic_auth|\.login|simple_bind(?:_s)?|(?:\b|http_)auth ?= ?`,
  re`(?:cx_Oracle|oracledb)\.connect|WiFi\.begin`,
);
const AFTER_HOST_AND_USER = anyOf(
  'DirectoryEntry|getConnection|mysqli?_p?connect|new (?:mysqli|PDO|Sequelize)|ldap_bind',
  re`DBI->connect|PlainAuth|ftplib\.FTP(?:_TLS)?|ClientSecretCredential|(?:pymysql|MySQLdb|pymssql)\.connect`,
);
/** Setters, builders, and what hashes a password. */
const PASSWORD_FIRST = anyOf(
  re`(?:[Ss]et|[Ww]ith)_?[Pp]assword|(?:\.|string )password|\bPASSWORD`,
  re`bcrypt\.hash(?:Sync|pw)?|password_hash|make_password|Hash::make|[Pp]asswordEncoder(?:\(\))?\.encode`,
);
/** Any other call whose name says that it takes a login. */
const LOGIN_CALL = re`Credentials?|AuthenticationToken|UserPassword|X509Certificate2?|\.auth|[Aa]uthenticate|[Ss]ign_?[Ii]n|_login`;
const SIGNING_KEY = anyOf(
  callOf(re`SecretKeySpec|HMAC(?:256|384|512)|hmac\.new|Fernet|hmacShaKeyFor|SecurityKey\(Encoding\.\w+\.GetBytes`, 0),
  callOf(re`(?:jwt|JWT)(?:\.|::)(?:sign|verify|encode|decode)|createHmac`, 1),
);

/** A word of a shell. One with a variable in it is no password, unless it is in single quotes. */
const SHELL_WORD = re`(?:'([^'\s]{6,})'|"([^"\s$]{6,})"|([\w!#*+./:=?@^~][\w!#%*+./:=?@^~-]{5,})(?:[\s;"']|$|${MARKUP_END}))`;
/** Other arguments, also on continued lines. */
const OTHERS = re`(?:\.exe)?(?: (?:[^\n|;&]|\\\r?\n)*?)?\s`;
const optionOf = (commands: string, option: string): string => re`\b(?:${commands})${OTHERS}${option}`;

const BEFORE_PASSWORD = anyOf(
  optionOf('curl', re`(?:-u ?|--(?:proxy-)?user[ =])[^\s:"']+:`),
  optionOf('mysql(?:dump|admin)?|mariadb', "'?-p"),
  re`\bsshpass -p`,
  optionOf('sshpass|(?i:psexec(?:64)?)|mongo(?:sh|dump|restore)|(?:docker|podman|oc|az|cf|registry) login', '-p +'),
  optionOf('sqlcmd|ipmitool|mosquitto_[ps]ub', '-P *'),
  optionOf('ldap(?:search|add|modify|delete)', '-w +'),
  optionOf('redis-cli', '-a +'),
  re` --(?:[a-z]{1,32}-){0,2}pass(?:word|phrase|wd) +| -(?:[Pp]assword|storepass|keypass) +`,
  ' -pass(?:in|out)? pass:',
);
const BEFORE_PASSWORD_OF_TOOL = anyOf(
  optionOf('smbclient|rpcclient', re`-U ?[\w\\/.-]+%`),
  optionOf('lftp', re`-u [\w.@-]+,`),
  optionOf('openssl (?:enc|aes)[a-z0-9-]*', '-k +'),
  optionOf('plink|psftp|putty', '-pw +'),
  optionOf('twine upload|cqlsh|cypher-shell', '-p +'),
  optionOf('xfreerdp', '/p:'),
  optionOf('bcp|osql', '-P *'),
  // HTTPie's name is in every log, so only options, a method and one address may come between.
  re`(?:\bhttps?(?: -\S+| [A-Z]{3,7})*(?: \S*[./:]\S*)? -a | --auth[ =])[\w.@-]+:`,
  optionOf('ssh-keygen', '-N +'),
  optionOf('snmp(?:walk|get|set)', '-A +'),
  optionOf('nmcli', 'password +'),
  re`\bnet use (?:\S+ )?\\\\\S+ |\buser-secrets set \S*(?i:password|secret|key)["']? `,
  optionOf('htpasswd', re`-[a-zB]*b[a-zB]* \S+ [\w.@-]+ `),
  re`\b(?:(?:un)?zip(?: -\w+)* -P +|7za? [aext](?: -\w+)* -p|add_user [\w.@-]+ )`,
  re`\bnet user [\w.$-]+ | /user:\S+ (?:/pass:)?| /ru \S+ /rp |\.pfx"? /p `,
);
/** As in a container's `args`. */
const IN_LIST = re`-(?:password|requirepass)${anyOf(re`["'](?:,\s*| a\d+=)${STRING}`, re`["']?\r?\n +- ${SHELL_WORD}`)}`;
const NEXT_ITEM = re`["']?(?:,\s*["']?|\r?\n +- ["']?)`;
const listed = (commands: string, option: string): string =>
  re`\b(?:${commands})(?:${NEXT_ITEM}[^\s"',]+)*?${NEXT_ITEM}${option}`;
/** Short options mean a password only to some commands. */
const BEFORE_LISTED = anyOf(
  listed('mysql(?:dump|admin)?|mariadb', '-p'),
  listed('sshpass|mongo(?:sh|dump|restore)|(?:docker|podman)["\'], ?["\']login', `-p${NEXT_ITEM}`),
  listed('sqlcmd|bcp', `-P(?:${NEXT_ITEM})?`),
  listed('redis-cli', `-a${NEXT_ITEM}`),
  listed('curl', re`(?:-u|--user)${NEXT_ITEM}[\w.@-]+:`),
);
const HEREDOC = re`<<[<~-]? ?["']?[A-Za-z_]+["']?\r?\n[ \t]*`;
/** One word on its line, and then the closing tag. */
const IN_HEREDOC = re`(${QUOTED_CHAR}{7,})\r?\n[ \t]*[A-Za-z_]+(?m:[\r;)]|$)`;
const READS_PASSWORD = re`(?:--password-stdin|passwd --stdin|chpasswd)(?: [^\s<|;&]+){0,4} ?`;
const PIPED = anyOf(
  re`\becho (?:-n )?["']?(?:[\w.-]+:)?([^\s"'$|:]{6,})["']? ?\| ?(?:sudo -S|(?:sudo )?chpasswd|passwd --stdin|(?:docker|podman|helm registry) login)`,
  re`(?:"([^\s"$]{6,64})"|'([^\s']{6,64})') ?\| ?(?i:ConvertTo-SecureString)`,
);

const NO_ARGUMENT = [...STAND_INS, REFERENCE, SAMPLE, { regexes: [re`^[A-Z_-]+$|^[\d.]+$|\\f[BIPR]|://`] }];
/** Builders of forms have a `password` too, which takes the name of an input. */
const INPUT_NAME = {
  regexes: [re`^(?:[a-z]+[_-])*(?:field|input|column|confirm)(?:[_-][a-z]+|[A-Z][a-z]+)*[_-]?\d?$`],
};

// prettier-ignore
export const ARGUMENT_RULES = fallbacks([
  ['generic-call-password', 'Password passed to a constructor or a call', 'medium',
    anyOf(callOf(AFTER_USER, 1), callOf(AFTER_HOST_AND_USER, 2), callOf(PASSWORD_FIRST, 0),
      re`\{password, ?(?:<<)?${STRING}`,
      re`(?i:(?:put|add|get|env|fetch|property)\(["'][\w.-]{0,40}${PASSWORD_NAME}["'], ?(?:default=)?)${STRING}`, re`(?i:ConvertTo-SecureString(?: -String| -AsPlainText| -Force)*) +${STRING}`),
    { minEntropy: 2.5, allow: [...NO_ARGUMENT, CODE, INPUT_NAME] }],
  ['generic-command-password', 'Password on a command line', 'medium',
    anyOf(`${BEFORE_PASSWORD}${SHELL_WORD}`, re`${optionOf('curl', '(?:-u|--user)')} ["'][^\s:"']+:([^\s"'$]{6,})["']`),
    // After `--password`, a word is the next of a sentence.
    { minEntropy: 2.5, allow: [...NO_ARGUMENT, { regexTarget: 'match', regexes: [re`^\s-\S+ +["']?${WORD}+\W*$`] }] }],
  ['generic-login-password', 'Password after a user in a call that logs in', 'medium',
    anyOf(callOf(LOGIN_CALL, 1), re`, "([^"\s]{6,64})"\.toCharArray\(\)\)`), { minEntropy: 2.5, allow: [...NO_ARGUMENT, CODE, TEXT] }],
  ['generic-signing-key', 'Key passed to a call that signs or encrypts', 'medium',
    SIGNING_KEY, { minEntropy: 3, allow: [...NO_ARGUMENT, CODE, NOT_RANDOM] }],
  ['generic-tool-password', 'Password for an archiver, a file share or an account, on a command line', 'medium',
    `${BEFORE_PASSWORD_OF_TOOL}${SHELL_WORD}`, { minEntropy: 2.5, allow: [...NO_ARGUMENT, CODE, { regexes: ['(?i)^/[a-z]+:'] }] }],
  ['generic-passed-password', 'Password in a list of arguments, or piped to a command', 'medium',
    anyOf(IN_LIST, PIPED), { minEntropy: 2.5, allow: [...NO_ARGUMENT, CODE, { regexes: ['^-'] }] }],
  ['generic-listed-option', "Password after a command's short option, in a list of arguments", 'medium',
    re`${BEFORE_LISTED}([^\s"'$-][^\s"']{5,})(?m:["'\r]|$)`, { minEntropy: 2.5, allow: [...NO_ARGUMENT, CODE, EXPRESSION] }],
  ['generic-heredoc', 'Password, key or token in a here document', 'medium',
    anyOf(re`(?i:${PASSWORD_NAME}|secret|token|(?:api|access|secret)_?key)${anyOf(' = ', '=', ': ', `["']? => `)}(?:"?\$\(cat )?${HEREDOC}${IN_HEREDOC}`,
      re`${READS_PASSWORD}(?:<<< ?["']?(?:[\w.-]+:)?([^\s"'$]{7,})|${HEREDOC}(?:[\w.-]+:)?(${QUOTED_CHAR}{7,}))`),
    { minEntropy: 2.5, allow: NO_PASSWORD }],
  ['generic-command-token', 'Key or token on a command line', 'medium',
    re`${anyOf(re` --?(?:[a-z]+-){0,2}(?:token|secret|api-?key) +`, 'vault login +', optionOf('nuget push', '-k +'), ' (?:-u|--user) ')}["']?(${RANDOM})(?::?["'\s]|$|${MARKUP_END})`,
    { minEntropy: 3, allow: [...NO_ARGUMENT, NOT_RANDOM] }],
]);
