/** Feeds in JSON: STIX 2 bundles and MISP events. */
import { parseJsonFile } from '../json-text.js';
import { refusedFile, WHOLE_FILE, type RuleFile } from '../rule-text.js';
import type { MatchFlags } from '../rule.js';
import { Feed } from './feed.js';

type Fields = Partial<Record<string, unknown>>;

const QUOTED = /'(?:\\.|[^'\\])*'/g;
// eslint-disable-next-line no-restricted-globals -- it is joined from fixed parts
const COMPARISON = new RegExp(
  String.raw`([\w-]+:(?:[\w.*"-]|\[[\d*]+\]|${QUOTED.source})+)\s*(NOT\s+)?([!<>]?=|[<>]|[A-Z]+)\s*(\((?:\s*${QUOTED.source},?)*\s*\)|[a-z]?${QUOTED.source}|[\w.-]+)`,
  'g',
);
/** The properties of STIX, and the types of MISP, whose values are searched for: always, and where nothing else is. */
const STIX_VALUE = /[:.]value$|hashes\.['"]?(?:MD5|SHA-?(?:1|256|512))['"]?$/i;
const STIX_TEXT = /:(?:name|key|subject|command_line|path)$/;
const MISP_VALUE =
  /(?:^|\|)(?:md5|sha\d+|ip(?:-src|-dst)?|domain|hostname|ur[li]|email(?:-src|-dst|-reply-to)?|malware-sample)(?:$|\|)/;
const MISP_TEXT =
  /^(?:filename|mutex|named pipe|regkey|user-agent|email-subject|email-attachment|pdb|btc|xmr|pattern-in-\w+|ur[li]|ja3-[\w-]+|windows-[\w-]+)$/;

const objectsIn = (value: unknown): Fields[] => [value].flat().filter((item): item is Fields => item instanceof Object);

/** The fields that are text, numbers or lists of text. */
function textsOf(fields: Fields): Record<string, string> {
  const isPlain = (value: unknown): boolean => ['string', 'number'].includes(typeof value);
  const texts = Object.entries(fields).filter(([, value]) => [value].flat().every(isPlain));
  return Object.fromEntries(texts.map(([name, value]) => [name, [value].flat().join(', ')]));
}

export function isJsonFeed(parsed: unknown): boolean {
  const marks = ['objects', 'spec_version', 'pattern_type', 'Event', 'Attribute', 'response'];
  return objectsIn(parsed).some((fields) => marks.some((name) => name in fields));
}

export function readJsonFeed(file: Uint8Array, flags: MatchFlags): RuleFile {
  let parsed: unknown;
  try {
    parsed = parseJsonFile(file);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return refusedFile(`not valid JSON: ${error.message}`);
  }
  if (!isJsonFeed(parsed)) return refusedFile('this JSON is neither STIX 2 nor MISP');
  const feed = new Feed(flags);
  const objects = objectsIn(parsed).flatMap((fields) => objectsIn(fields.objects ?? fields));
  readStix(objects, feed);
  const passedOver = readMisp(objects, undefined, feed);
  if (passedOver > 0)
    feed.warn(WHOLE_FILE, `${passedOver} attribute(s) are deleted or not marked \`to_ids\`, and are left out`);
  return feed.finish();
}

function readStix(objects: readonly Fields[], feed: Feed): void {
  const indicators = objects.filter(({ type }) => type === 'indicator');
  for (const indicator of indicators) {
    const { id = '(indicator)', pattern = '', pattern_type: language = 'stix' } = textsOf(indicator);
    const { name, description, labels, indicator_types, confidence, valid_from, valid_until } = indicator;
    const metadata = textsOf({ id, name, description, labels, indicator_types, confidence, valid_from, valid_until });
    if (indicator.revoked === true) feed.warn(id, 'it is revoked, and is left out');
    else if (language !== 'stix') feed.warn(id, `its pattern is in ${language}, and is left out`);
    else readPattern(id, pattern, metadata, feed);
  }
  // Beside indicators, observables only describe what happened, and may be the victim's.
  if (indicators.length > 0) return;
  for (const { id, value, hashes } of objects) {
    const values = Object.values(textsOf({ ...objectsIn(hashes)[0], value }));
    for (const text of values) feed.addValue(text, textsOf({ id }), false);
  }
}

function readPattern(id: string, pattern: string, metadata: Record<string, string>, feed: Feed): void {
  const comparisons = [...pattern.matchAll(COMPARISON)].filter(([, path]) => !path!.endsWith('.type'));
  const equal = comparisons.filter(([, , not, operator]) => !not && ['=', 'IN', 'ISSUBSET'].includes(operator!));
  const isJoined = /\b(?:AND|FOLLOWEDBY)\b/.test(pattern.replace(QUOTED, '')) && comparisons.length > 1;
  const values = equal.filter(([, path]) => STIX_VALUE.test(path!));
  const texts = isJoined && values.length > 0 ? [] : equal.filter(([, path]) => STIX_TEXT.test(path!));
  const used = [...values, ...texts].filter(([, , , , operand]) => {
    const strings = operand!.match(QUOTED) ?? [];
    const added = strings.map((quoted) => feed.addValue(quoted.slice(1, -1).replace(/\\(.)/g, '$1'), metadata, true));
    return added.length > 0 && added.every(Boolean);
  });
  if (used.length === 0) feed.warn(id, 'its pattern has no value to search for, and is left out');
  else if (used.length < comparisons.length) feed.warn(id, 'only part of its pattern is searched for');
  else if (isJoined) feed.warn(id, 'each value of its pattern hits by itself');
}

/** Goes down through answers, events and objects. Returns how many attributes are not meant for detection. */
function readMisp(objects: readonly Fields[], event: unknown, feed: Feed): number {
  let passedOver = 0;
  for (const fields of objects) {
    const { info = event, response, Event, Object: parts, Attribute } = fields;
    passedOver += readMisp([response, Event, parts].flatMap(objectsIn), info, feed);
    for (const attribute of objectsIn(Attribute)) {
      const { uuid, type = '', value = '', category, comment } = textsOf(attribute);
      const tags = objectsIn(attribute.Tag).map(({ name }) => name);
      const metadata = textsOf({
        uuid,
        type,
        category,
        comment,
        tags,
        event: info ?? objectsIn(attribute.Event)[0]?.info,
      });
      const isOn = (flag: unknown): boolean => Boolean(Number(flag));
      // The name beside a digest may be any file's.
      const searched = /^(?:filename\||malware-sample)/.test(type) ? value.slice(value.lastIndexOf('|') + 1) : value;
      if (isOn(attribute.deleted) || !isOn(attribute.to_ids ?? true)) passedOver++;
      else if (!(
        (MISP_VALUE.test(type) || MISP_TEXT.test(type)) &&
        feed.addValue(searched, metadata, MISP_TEXT.test(type))
      )) {
        feed.warn(
          uuid ?? WHOLE_FILE,
          `an attribute of the type ${JSON.stringify(type)} cannot be searched for, and is left out`,
        );
      }
    }
  }
  return passedOver;
}
