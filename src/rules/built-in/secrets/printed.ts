/** Values as programs and reports print them. Code looks much alike, so a value needs a digit, and must be no name. */
import type { Allowlist } from '../../rule.js';
import { anyOf, fallbacks, re } from '../parts.js';
import {
  BARE_CHAR,
  KEY_ENTROPY,
  LINE_END,
  OTHER_USE,
  PASSWORD,
  QUOTED_CHAR,
  RANDOM_WITH_DIGIT,
  SECRET_LABEL,
} from './names.js';
import { NO_KEY, NO_PASSWORD } from './non-secrets.js';

const PHP_SCOPE = re`(?::(?:protected|"?\w+"?:private))?`;
/** PHP's `serialize`, `var_dump` and Xdebug, a pair in a list, and the new value in Terraform's plan. */
const TO_QUOTE = anyOf(
  re`";s:\d+:`,
  re`"${PHP_SCOPE}\]=>\s+string\(\d+\) `,
  "' => string ",
  `["'], ?b?`,
  re`"? += "[^"\n]*" -> `,
);
const MARKED_UP = anyOf(re`\*\*:`, re`:\*\*`, ':</(?:b|strong)>', '</(?:b|strong)>:', ': ?<(?:b|strong|code)>');
/** A label in Markdown or HTML, a column of aligned output, and PHP's `print_r`. */
const TO_BARE = anyOf(re`${MARKED_UP} ?\x60?`, '  +', ' +[|│] ', re`:[\w:]+\] => `);

function printed(quoted: string, bare: string): string {
  return anyOf(
    re`${TO_QUOTE}["'](${quoted})["'](?:[;)\]\s]|$)`,
    re`${TO_BARE}(${bare})(?:[\x60<]| +[|│]|${LINE_END})`,
    // The last field of an object, as `toString` writes it.
    re`(?:=|: ?)(${bare})[)\]}]+(?:[\s",\\]|$)`,
  );
}

const A_NAME: Allowlist = {
  description: 'Without a digit, or the name of a variable',
  unlessRandom: true,
  regexes: [re`^\D*$|^\W*(?:[a-z]+\d{0,3}[_./-]*){1,3}$|^[A-Z\d_]+$|^[a-z]+\d*(?:[A-Z][a-z]+\d*)+$|^\$|0x`],
};

// prettier-ignore
export const PRINTED_RULES = fallbacks([
  ['generic-printed-password', 'Password in a printed object, a dump or a report', 'low',
    PASSWORD + printed(`${QUOTED_CHAR}{8,}`, `${BARE_CHAR}{8,}`), { minEntropy: 2.8, allow: [...NO_PASSWORD, A_NAME] }],
  ['generic-printed-secret', 'Key, token or secret in a printed object, a dump, a report or a message', 'low',
    `(?i:${OTHER_USE}?${SECRET_LABEL})${anyOf(printed(RANDOM_WITH_DIGIT, RANDOM_WITH_DIGIT), `(?: is:? |(?:String|Text)": ?")(${RANDOM_WITH_DIGIT})`)}`,
    { minEntropy: KEY_ENTROPY, allow: [...NO_KEY, A_NAME] }],
  ['generic-terraform-password', "Generated password in Terraform's state", 'medium',
    re`"override_special": ?(?:null|"(?:[^"\\\n]|\\.)*"),\s*"result": ?"((?:[^"\\\n]|\\.){12,})"`, { minEntropy: 3 }],
]);
