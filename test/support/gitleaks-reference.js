// The findings of a gitleaks file, worked out slowly and step by step. It shares no code with the product.
import { RE2JS } from 're2js';
import { parse } from 'smol-toml';

const REACH_BYTES = 100_000;

function withLowerKeys(value) {
  if (Array.isArray(value)) return value.map(withLowerKeys);
  if (typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key.toLowerCase(), withLowerKeys(field)]));
}

const listsOf = (scope) => scope.allowlists ?? (scope.allowlist ? [scope.allowlist] : []);

/** `defaultText` is the file that `useDefault` means. */
export function loadConfig(text, defaultText) {
  const file = withLowerKeys(parse(text));
  const rules = new Map();
  for (const rule of file.rules ?? []) rules.set(rule.id, { keywords: [], ...rule, allowlists: listsOf(rule) });
  const allowlists = listsOf(file).filter((list) => !list.targetrules);
  if (file.extend?.usedefault) {
    const base = loadConfig(defaultText);
    allowlists.push(...base.allowlists);
    for (const [id, rule] of base.rules) {
      if (file.extend.disabledrules?.includes(id)) continue;
      const own = rules.get(id) ?? { keywords: [], allowlists: [] };
      for (const key of ['regex', 'path', 'secretgroup', 'entropy']) rule[key] = own[key] || rule[key];
      rule.keywords.push(...own.keywords);
      rule.allowlists.push(...own.allowlists);
      rules.set(id, rule);
    }
  }
  for (const list of listsOf(file)) for (const id of list.targetrules ?? []) rules.get(id).allowlists.push(list);
  return { rules, allowlists };
}

const compiled = new Map();
function regexOf(pattern) {
  if (!compiled.has(pattern)) compiled.set(pattern, RE2JS.compile(pattern));
  return compiled.get(pattern);
}
const matches = (pattern, subject) => regexOf(pattern).test(subject);

function entropyOf(secret) {
  const counts = new Map();
  for (const char of secret) counts.set(char, (counts.get(char) ?? 0) + 1);
  let entropy = 0;
  for (const count of counts.values()) {
    const share = count * (1 / Buffer.byteLength(secret));
    entropy -= share * Math.log2(share);
  }
  return entropy;
}

/** `outcomes` collects, for each filter that is put to use, "FILTER keeps" or "FILTER drops". */
export function findingsIn(config, { name, text, commit = '' }, outcomes = new Set()) {
  const bytes = Buffer.from(text);
  const lowered = text.toLowerCase();
  const offsetOf = (index) => Buffer.byteLength(text.slice(0, index));

  function keeps(filter, isKept) {
    outcomes.add(`${filter} ${isKept ? 'keeps' : 'drops'}`);
    return isKept;
  }

  /** Without a match, tests on it have an empty subject, and so fail. */
  function excuses(list, found = {}) {
    const { commits, paths, regexes, stopwords, regextarget: target = 'secret' } = list;
    const tests = [
      ['commits', commits, commit, () => commits.some((other) => other.toLowerCase() === commit.toLowerCase())],
      ['paths', paths, name, () => matches(paths.join('|'), name)],
      [`regexes on ${target}`, regexes, found[target], () => matches(regexes.join('|'), found[target])],
      [
        'stopwords',
        stopwords,
        found.secret,
        () => stopwords.some((word) => found.secret.toLowerCase().includes(word.toLowerCase())),
      ],
    ];
    const results = tests
      .filter(([, entries]) => entries?.length)
      .map(([filter, , subject, passes]) => Boolean(subject) && !keeps(filter, !passes()));
    return /^(and|&&)$/i.test(list.condition ?? '') ? !keeps('AND', !results.every(Boolean)) : results.some(Boolean);
  }

  function hasKeyword({ keywords }, start, end) {
    if (keywords.length === 0) return true;
    const near = bytes.toString('utf8', Math.max(0, start - REACH_BYTES), end + REACH_BYTES).toLowerCase();
    return keeps(
      'keywords',
      keywords.some((word) => near.includes(word.toLowerCase())),
    );
  }

  function describe(rule, matcher) {
    let [from, to] = [matcher.start(), matcher.end()];
    while (from < to && text[from] === '\n') from++;
    while (from < to && text[to - 1] === '\n') to--;
    const group = (n) =>
      matcher.start(n) < 0 ? '' : text.slice(Math.max(from, matcher.start(n)), Math.min(to, matcher.end(n)));
    const groups = Array.from({ length: matcher.groupCount() }, (_, i) => group(i + 1));
    const match = text.slice(from, to);
    const lineStart = from === 0 ? 0 : text.lastIndexOf('\n', from - 1) + 1;
    const lineEnd = text.indexOf('\n', to);
    return {
      ruleId: rule.id,
      match,
      secret: rule.secretgroup > 0 ? group(rule.secretgroup) : (groups.find(Boolean) ?? match),
      line: text.slice(lineStart, lineEnd < 0 ? undefined : lineEnd),
      // This reads all the text before the match, so it waits until the cheaper filters have had their say.
      locate: () => ({
        start: offsetOf(from),
        end: offsetOf(to),
        lineNumber: text.slice(0, from).split('\n').length,
        column: [...text.slice(lineStart, from)].length + 1,
      }),
    };
  }

  /** Everything but `skipReport` and `required`. */
  function candidatesOf(rule, { needsKeyword }) {
    if (needsKeyword && rule.keywords.length > 0 && !rule.keywords.some((word) => lowered.includes(word.toLowerCase())))
      return [];
    if (rule.allowlists.some((list) => excuses(list))) return [];
    if (rule.path && !keeps(rule.regex ? 'path' : 'path only', matches(rule.path, name))) return [];
    if (!rule.regex)
      return hasKeyword(rule, 0, 0) ? [{ ruleId: rule.id, start: 0, end: 0, lineNumber: 1, secret: '' }] : [];
    if (!matches(rule.regex, text)) return [];
    const all = [];
    for (const matcher = regexOf(rule.regex).matcher(text); matcher.find();) all.push(describe(rule, matcher));
    return all
      .filter(
        (found) =>
          found.match !== '' &&
          keeps('gitleaks:allow', !found.line.includes('gitleaks:allow')) &&
          (!rule.entropy || keeps('entropy', entropyOf(found.secret) > rule.entropy)) &&
          keeps('global allowlist', !config.allowlists.some((list) => excuses(list, found))) &&
          keeps('rule allowlist', !rule.allowlists.some((list) => excuses(list, found))),
      )
      .map((found) => ({ ...found, ...found.locate() }))
      .filter((found) => !needsKeyword || hasKeyword(rule, found.start, found.end));
  }

  function isMet({ id, withinlines = Infinity, withincolumns = Infinity }, found) {
    return candidatesOf(config.rules.get(id), { needsKeyword: false }).some(
      (other) =>
        keeps('reach', Math.max(other.start - found.end, found.start - other.end) <= REACH_BYTES) &&
        keeps('withinLines', Math.abs(other.lineNumber - found.lineNumber) <= withinlines) &&
        keeps('withinColumns', Math.abs(other.column - found.column) <= withincolumns),
    );
  }

  if (!keeps('global path', !config.allowlists.some((list) => excuses(list)))) return [];
  const findings = [...config.rules.values()]
    .filter((rule) => keeps('skipReport', !rule.skipreport))
    .flatMap((rule) =>
      candidatesOf(rule, { needsKeyword: true }).filter(
        (found) => !rule.regex || (rule.required ?? []).every((need) => keeps('required', isMet(need, found))),
      ),
    );
  const isGeneric = ({ ruleId }) => /generic/i.test(ruleId);
  const yieldsTo = (found, other) =>
    !isGeneric(other) && other.lineNumber === found.lineNumber && other.secret.includes(found.secret);
  return findings.filter(
    (found) => !isGeneric(found) || keeps('generic', !findings.some((other) => yieldsTo(found, other))),
  );
}
