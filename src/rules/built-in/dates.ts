/** The ways to write a date of birth. */
import { DASH, DAY, GAP, MONTH, words } from './numbers.js';
import { anyOf, re } from './parts.js';

/** In English, and in the other languages that have labels for it. */
const MONTH_NAMES =
  words(`jan, feb, mar, apr, may, jun, jul, aug, sep, sept, oct, nov, dec, january, february, march, april,
  june, july, august, september, october, november, december, januar, februar, märz, mai, juni, juli, okt, oktober, dez, dezember,
  janvier, février, mars, avril, juin, juillet, août, septembre, octobre, novembre, décembre, enero, febrero, marzo, abril, mayo,
  junio, julio, agosto, septiembre, octubre, noviembre, diciembre, gennaio, febbraio, aprile, maggio, giugno, luglio, settembre,
  ottobre, dicembre, januari, februari, maart, mei, augustus`);
const MONTH_NAME = re`(?i:${MONTH_NAMES.join('|')})\.?`;
const ORDINAL = re`[0-3]?\d(?:st|nd|rd|th|er|\.)?`;
const GAPS = [DASH, '/', re`\.`];

export const YEAR = re`(?:19|20)\d\d`;

export const YEAR_LAST = `${anyOf(
  ...[...GAPS, re`\. `, ' / '].map((gap) => re`[0-3]?\d${gap}[0-3]?\d${gap}`),
  re`${ORDINAL}(?: of| de)?${GAP}${MONTH_NAME}(?:,| de)?${GAP}`,
  re`${MONTH_NAME}${GAP}${ORDINAL},?${GAP}`,
)}${YEAR}`;

const MONTH_DAY = anyOf(...GAPS.map((gap) => re`${gap}(?:${MONTH}|[1-9])${gap}(?:${DAY}|[1-9])`));
const TIME = re`\d\d:\d\d(?::\d\d)?`;
/** A fraction and a zone are taken along where the value would else seem to go on in more digits. */
export const YEAR_FIRST = re`${YEAR}${MONTH_DAY}(?:T${TIME}(?:\.0{0,8}[1-9]\d{0,8})?(?:Z|-\d\d(?::?\d\d)?)?)?`;
/** From 2000 on it takes along what follows, to leave out the time stamp that starts each line of a log. */
export const YEAR_FIRST_WITHOUT_TIME = re`\b(?:19\d\d${MONTH_DAY}|20\d\d${MONTH_DAY}(?:[T ]00:00:00|$|[^\w ]| (?:$|\D|\d\d?(?:$|[^\d:])|\d{3})))`;

export const SHORT_DATE = anyOf(
  re`[0-3]?\d/[0-3]?\d/\d\d|${DAY}-(?:${DAY}|[A-Za-z]{3})-\d\d`,
  re`${DAY}\.${MONTH}\.\d\d|${DAY}[A-Z]{3}(?:19|20)?\d\d`,
);

export const DATE_IN_DIGITS = anyOf(
  `${YEAR}${MONTH}${DAY}`,
  `(?:${DAY}${MONTH}|${MONTH}${DAY})${YEAR}`,
  `${DAY} ${DAY} ${YEAR}`,
);

/** Logs and versions are full of these, so only a search for the label before them is fast. */
export const COMMON_DATE = anyOf(
  re`20\d\d${MONTH_DAY}[T ]${TIME}`,
  re`${anyOf(
    ...[DASH, re`\.`].map((gap) => re`[0-3]?\d${gap}[0-3]?\d${gap}`),
    re`${ORDINAL}(?:/|${GAP})?${MONTH_NAME}(?:/|,?${GAP})?`,
    re`${MONTH_NAME}(?:/|${GAP})${ORDINAL}(?:/|,?${GAP})`,
  )}(?:${YEAR}|'?\d\d)\b`,
);
/** Those of them that are found without that search. */
export const FOUND_NEAR_LABEL = re`^(?:${YEAR_LAST}|${SHORT_DATE})$|[T ]00:00:00$`;
