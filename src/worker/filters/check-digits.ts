/** The check digits of identifiers, each as its issuer defines them. */
import { hash } from 'node:crypto';
import { Haystack } from '../../regex/haystack.js';
import type { Validator } from '../../rules/rule.js';
import { byteClass } from '../context/syntax.js';

type Check = (code: string) => boolean;

/** Longer than any identifier here. */
const MAX_CODE = 128;

const isAlphanumeric = byteClass(/[A-Za-z0-9]/);

const sumOf = (code: string, weights: readonly number[]): number =>
  weights.reduce((sum, weight, i) => sum + weight * Number(code[i]), 0);
const digitSum = (value: number): number => Math.floor(value / 10) + (value % 10);

/** For a digit to each weight, whose weighted sum is a multiple of `modulus`. */
function weighted(modulus: number, ...weights: number[]): Check {
  return (code) => code.length === weights.length && sumOf(code, weights) % modulus === 0;
}

/** It passes over letters too, and takes any length without making a string. */
function luhnIn(haystack: Haystack, start: number, end: number): boolean {
  let [sum, count] = [0, 0];
  for (let at = end - 1; at >= start; at--) {
    const digit = haystack.byteAt(at) - 0x30;
    if (digit >= 0 && digit <= 9) sum += digitSum(digit * (1 + (count++ % 2)));
  }
  return count >= 2 && sum % 10 === 0;
}

const luhn: Check = (code) => luhnIn(Haystack.ofBytes(Buffer.from(code)), 0, code.length);

/** Verhoeff's check multiplies in the symmetries of a pentagon: 0 to 4 are its turns, and 5 to 9 its reflections. */
function verhoeff(code: string): boolean {
  let product = 0;
  for (let i = 0; i < code.length; i++) {
    let digit = Number(code[code.length - 1 - i]);
    for (let round = 0; round < i % 8; round++) digit = Number('1576283094'[digit]);
    const turn = (product < 5 ? product + digit : product - digit + 10) % 5;
    product = product < 5 === digit < 5 ? turn : turn + 5;
  }
  return code.length >= 2 && product === 0;
}

function iban(code: string): boolean {
  if (!/^[A-Z]{2}\d{2}\w{11,30}$/.test(code)) return false;
  let remainder = 0;
  for (const char of code.slice(4) + code.slice(0, 4)) {
    const value = parseInt(char, 36);
    remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
  }
  return remainder === 1;
}

/** ISO 7064, MOD 11,10. No digit is among the first ten more than three times. */
function germanTaxId(code: string): boolean {
  let product = 10;
  for (const digit of code.slice(0, 10)) product = (2 * ((Number(digit) + product) % 10 || 10)) % 11;
  return code.length === 11 && !/(\d)(?:.*\1){3}./.test(code) && (11 - product) % 10 === Number(code[10]);
}

function germanSocialSecurity(code: string): boolean {
  const digits = code.replace(/[A-Z]/, (letter) => String(parseInt(letter, 36) - 9).padStart(2, '0'));
  const weights = [2, 1, 2, 5, 7, 1, 2, 1, 2, 1, 2, 1];
  const sum = weights.reduce((all, weight, i) => all + digitSum(weight * Number(digits[i])), 0);
  return digits.length === 13 && sum % 10 === Number(digits[12]);
}

/** A foreigner's number has X, Y or Z for 0, 1 or 2. */
function spanishNif(code: string): boolean {
  const number = Number(code.slice(0, -1).replace(/^[XYZ]/, (letter) => String('XYZ'.indexOf(letter))));
  return code.length > 1 && 'TRWAGMYFPDXBNJZSQVHLCKE'[number % 23] === code.at(-1);
}

function italianFiscalCode(code: string): boolean {
  const valueOf = (char: string): number => parseInt(char, 36) - (char > '9' ? 10 : 0);
  let sum = 0;
  for (let i = 0; i < 15 && code.length === 16; i++)
    sum += valueOf(i % 2 ? code[i]! : 'BAFHJNPRTVCESULDGIMOQKWZYX'[valueOf(code[i]!)]!);
  return code.length === 16 && code.charCodeAt(15) === 0x41 + (sum % 26);
}

/** The sign of the century, which may be a letter, has no part in the check. */
function finnishIdentityCode(code: string): boolean {
  const number = Number(code.slice(0, 6) + code.slice(-4, -1));
  return code.length >= 10 && '0123456789ABCDEFHJKLMNPRSTUVWXY'[number % 31] === code.at(-1);
}

function singaporeNric(code: string): boolean {
  const series = code.charAt(0);
  const letters = 'ST'.includes(series) ? 'JZIHGFEDCBA' : series === 'M' ? 'XWUTRQPNJLK' : 'XWUTRQPNMLK';
  const sum = sumOf(code.slice(1), [2, 7, 6, 5, 4, 3, 2]) + ('TG'.includes(series) ? 4 : series === 'M' ? 3 : 0);
  return code.length === 9 && letters[sum % 11] === code[8];
}

function thaiNationalId(code: string): boolean {
  const sum = sumOf(code, [13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2]);
  return code.length === 13 && (11 - (sum % 11)) % 10 === Number(code[12]);
}

/** From 2000 on, a 2 is put before the number for its check. */
function belgianNationalNumber(code: string): boolean {
  const check = (century: string): number => 97 - (Number(century + code.slice(0, 9)) % 97);
  return code.length === 11 && [check(''), check('2')].includes(Number(code.slice(9)));
}

function brazilianCpf(code: string): boolean {
  const holdsAt = (at: number): boolean => {
    const weights = Array.from({ length: at }, (_, i) => at + 1 - i);
    return ((10 * sumOf(code, weights)) % 11) % 10 === Number(code[at]);
  };
  return code.length === 11 && !/^(\d)\1+$/.test(code) && holdsAt(9) && holdsAt(10);
}

function chileanRut(code: string): boolean {
  const sum = sumOf(code.padStart(9, '0'), [3, 2, 7, 6, 5, 4, 3, 2]);
  return code.length <= 9 && '0K987654321'[sum % 11] === code.at(-1);
}

function chineseResidentId(code: string): boolean {
  const sum = sumOf(code, [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]);
  return code.length === 18 && '10X98765432'[sum % 11] === code[17];
}

/** Corsica's departments, 2A and 2B, count as 19 and 18. */
function frenchNir(code: string): boolean {
  const digits = code.replace('2A', '19').replace('2B', '18');
  return code.length === 15 && 97 - (Number(digits.slice(0, 13)) % 97) === Number(digits.slice(13));
}

/** A second letter counts by its place in the alphabet, except W. */
function irishPps(code: string): boolean {
  const letters = 'WABCDEFGHIJKLMNOPQRSTUV';
  const sum = sumOf(code, [8, 7, 6, 5, 4, 3, 2]) + 9 * Math.max(0, letters.indexOf(code.charAt(8)));
  return code.length <= 9 && code.length > 7 && letters[sum % 23] === code[7];
}

function mexicanCurp(code: string): boolean {
  let sum = 0;
  for (let i = 0; i < code.length; i++) sum += (18 - i) * '0123456789ABCDEFGHIJKLMNÑOPQRSTUVWXYZ'.indexOf(code[i]!);
  return code.length === 18 && sum % 10 === 0;
}

function base58Check(code: string): boolean {
  const DIGITS = '123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz';
  let number = 0n;
  for (const char of code) number = 58n * number + BigInt(DIGITS.indexOf(char));
  const bytes = Buffer.from(number.toString(16).padStart(50, '0'), 'hex');
  const digest = hash('sha256', hash('sha256', bytes.subarray(0, 21), 'buffer'), 'buffer');
  return digest.subarray(0, 4).equals(bytes.subarray(21));
}

/** BIP 173 and BIP 350. The first values stand for the prefix `bc`. */
function bech32(code: string): boolean {
  const GENERATORS = [0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3];
  const data = Array.from(code.slice(3).toLowerCase(), (char) => 'qpzry9x8gf2tvdw0s3jn54khce6mua7l'.indexOf(char));
  let check = 1;
  for (const value of [3, 3, 0, 2, 3, ...data]) {
    const top = check >> 25;
    check = GENERATORS.reduce((all, it, i) => ((top >> i) & 1 ? all ^ it : all), ((check & 0x1ffffff) << 5) ^ value);
  }
  return check === (data[0] === 0 ? 1 : 0x2bc830a3);
}

/** Each takes the letters, in upper case, and the digits. */
const CHECKS: Record<Exclude<Validator, 'luhn' | 'payment-card' | 'bitcoin'>, Check> = {
  iban,
  verhoeff,
  'aba-routing': weighted(10, 3, 7, 1, 3, 7, 1, 3, 7, 1),
  'au-medicare': (code) => weighted(10, 1, 3, 7, 9, 1, 3, 7, 9, -1)(code.slice(0, 9)),
  'au-tfn': weighted(11, 1, 4, 3, 7, 5, 8, 6, 9, 10),
  'be-national-number': belgianNationalNumber,
  'br-cpf': brazilianCpf,
  'ch-ahv': weighted(10, 1, 3, 1, 3, 1, 3, 1, 3, 1, 3, 1, 3, 1),
  'cl-rut': chileanRut,
  'cn-resident-id': chineseResidentId,
  'de-social-security': germanSocialSecurity,
  'de-tax-id': germanTaxId,
  'es-nif': spanishNif,
  'fi-personal-identity-code': finnishIdentityCode,
  'fr-nir': frenchNir,
  'ie-pps': irishPps,
  'it-fiscal-code': italianFiscalCode,
  'mx-curp': mexicanCurp,
  'nl-bsn': weighted(11, 9, 8, 7, 6, 5, 4, 3, 2, -1),
  'no-national-id': (code) =>
    weighted(11, 3, 7, 6, 1, 8, 9, 4, 5, 2, 1, 0)(code) && weighted(11, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2, 1)(code),
  'pl-pesel': weighted(10, 1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1),
  'se-personnummer': (code) => luhn(code.slice(-10)),
  'sg-nric': singaporeNric,
  'th-national-id': thaiNationalId,
  'tr-national-id': (code) =>
    weighted(10, 7, -1, 7, -1, 7, -1, 7, -1, 7, -1, 0)(code) && weighted(10, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1)(code),
  'uk-nhs': weighted(11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1),
  'us-npi': (code) => luhn(`80840${code}`),
};

/** Separators are passed over, so any way of grouping will do. */
export function isValid(validator: Validator, haystack: Haystack, start: number, end: number): boolean {
  if (validator === 'luhn' || validator === 'payment-card') return luhnIn(haystack, start, end);
  let code = '';
  for (let at = start; at < end; at++) {
    const byte = haystack.byteAt(at);
    if (isAlphanumeric(byte) && (code += String.fromCharCode(byte)).length > MAX_CODE) return false;
  }
  if (validator === 'bitcoin') return /^bc1/i.test(code) ? bech32(code) : base58Check(code);
  return CHECKS[validator](code.toUpperCase());
}
