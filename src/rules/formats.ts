/** The formats of rule files, and the endings that stand for them. */

export const LIST_FORMATS = ['literals', 'indicators', 'regexes'] as const;
/** These are turned into JSON rules when they are sent. A list is stored as it came. */
const DOCUMENT_FORMATS = ['gitleaks', 'yaml'] as const;
export const RULE_FORMATS = ['json', ...DOCUMENT_FORMATS, ...LIST_FORMATS] as const;

export type RuleFormat = (typeof RULE_FORMATS)[number];

export function isList(format: RuleFormat): format is (typeof LIST_FORMATS)[number] {
  return LIST_FORMATS.some((list) => list === format);
}

const FEED_ENDINGS = ['.csv', '.tsv', '.hosts', '.ipset', '.netset', '.stix', '.stix2'];

const FORMAT_OF_ENDING = new Map<string, RuleFormat>([
  ['.toml', 'gitleaks'],
  ['.json', 'json'],
  ['.yaml', 'yaml'],
  ['.yml', 'yaml'],
  ...FEED_ENDINGS.map((ending) => [ending, 'indicators'] as const),
  ...LIST_FORMATS.flatMap((format) => [[`.${format}`, format] as const, [`.${format}.txt`, format] as const]),
]);

export const ENDINGS: readonly string[] = [...FORMAT_OF_ENDING.keys()];

/** `stem` is the name without its ending. */
export function formatOfName(name: string): { stem: string; format: RuleFormat } | undefined {
  if (/^hosts(?:\.txt)?$/i.test(name)) return { stem: 'hosts', format: 'indicators' };
  const ending = ENDINGS.find((end) => name.toLowerCase().endsWith(end));
  return ending ? { stem: name.slice(0, -ending.length), format: FORMAT_OF_ENDING.get(ending)! } : undefined;
}
