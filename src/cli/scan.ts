/** `hitstream scan`: its flags. */
import { homedir, tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Command, Option } from 'commander';
import { DEFAULT_LIMITS, MAX_TIMER_MS } from '../base/limits.js';
import { BACKEND_CHOICES } from '../dispatch/backend-choice.js';
import { PRIORITIES } from '../dispatch/hints.js';
import { DECODINGS } from '../protocol/decodings.js';
import { SKIP_CODES } from '../protocol/skip.js';
import { MAX_CONTEXT_LINES } from '../scan/options.js';
import { addFlags, duration, flag, keepEither, limitFlags, listOf, repeated, wholeNumber } from './flags.js';
import { timeOf } from './git/since.js';
import { ruleFileFlags } from './rule-flags.js';
import { REPORT_FORMATS, type ScanFlags } from './scan/flags.js';
import { EXIT } from './terminal.js';

/** These guard a shared service. One person's scan goes on until it is done or interrupted. */
const SERVICE_LIMITS =
  /^(maxJson|maxInputs|maxRuleFile|maxQueued|maxRunningJobs|job|scanTimeout|compileTimeout|drainTimeout|heartbeat)/;

const EXAMPLES = `
Exit status: 0 complete and clean; 1 hits; 2 an error, or partial with no hits.

Examples:
  hitstream scan .
  hitstream scan --staged
  hitstream scan --git origin/main..HEAD --output hitstream.sarif
  zcat app.log.gz | hitstream scan --ruleset secrets,pii -`;

export function addScanCommand(program: Command): void {
  const command = program
    .command('scan')
    .description('Scans files, folders, standard input or git changes. It needs no server.')
    .argument('[paths...]', 'files and folders, or - for standard input')
    .addHelpText('after', EXAMPLES);
  addFlags(command, flagGroups());
  command.action(async (paths: string[], given: ScanFlags) => {
    const flags = { ...DEFAULT_LIMITS, ...given, scanTimeout: MAX_TIMER_MS };
    if (flags.exclude && command.getOptionValueSource('exclude') === 'env')
      flags.exclude = [`{${flags.exclude.join()},}`];
    if (flags.rules && flags.ruleset) keepEither(command, flags, 'rules', 'ruleset');
    if (flags.staged && flags.git) keepEither(command, flags, 'staged', 'git');
    // Loaded late, so that `--help` and a mistyped flag answer at once.
    const { runScan } = await import('./scan/run.js');
    const status = (process.exitCode = await runScan(paths, flags));
    // After a signal, output that nobody reads must not keep the process.
    if (status > EXIT.signalled) process.exit();
  });
}

/** A container's user may have no home, and then has no cache. */
function defaultCacheDir(): string | undefined {
  try {
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'hitstream');
    return isAbsolute(folder) ? folder : undefined;
  } catch {
    return undefined;
  }
}

export function flagGroups(): Record<string, Option[]> {
  return {
    Inputs: [
      flag('--staged', "scan git's index, and report hits on added lines"),
      flag('--git <range>', 'scan each commit in a range, or --all, and report hits on added lines'),
      flag('--not <revision>', 'with --git, leave out the commits that it has; can be repeated', repeated),
      flag('--since <time>', 'with --git, only commits from this date or age on, such as 2025-03-01 or 30d', timeOf),
      flag('--exclude <glob>', 'leave out what matches, as in .gitignore; can be repeated', repeated),
      flag('--name <name>', 'what standard input is called'),
      flag(
        '--decode <list>',
        `some of ${DECODINGS.join(',')}, or none (default: bom,archive; all for secrets, pii and gitleaks rules)`,
        listOf(DECODINGS),
      ),
      flag('--commit <hash>', "the commit that the files are from, for hits and allowlists' commits"),
    ],
    Datasets: [
      flag('--dataset <name>', 'scan this dataset of the --server, in place of files'),
      flag('--input-name <name>', 'only its inputs with this name'),
      flag('--input-prefix <text>', 'only those whose names begin with this'),
      flag('--added-since <time>', 'only those added since an age such as 12h, a day or an RFC 3339 time'),
      flag('--added-before <time>', 'only those added before then'),
    ],
    Rules: [
      flag('--ruleset <names>', "secrets, pii or a server's sets, with commas (default: .gitleaks.toml, else secrets)"),
      flag('--rules <path>', 'a rule file, or a folder of them'),
      ...ruleFileFlags(),
      flag('--skip-invalid', 'leave out the rules that have errors, and go on'),
    ],
    Suppressing: [
      flag('--baseline <file>', 'suppress the hits in this baseline, or in an earlier JSON or NDJSON report'),
      flag('--update-baseline', "accept this scan's hits into that file, and drop those that are gone"),
      flag('--ignore <fingerprints>', 'suppress these, with commas; can be repeated', listOf()),
      flag('--inline-allow', 'let gitleaks:allow and hitstream:allow suppress indicators and pii rules too'),
      flag('--no-inline-allow', 'let them suppress nothing'),
      flag('--untrusted', 'obey no marker, ignore file or rules that come with the scanned content'),
      flag(
        '--allow-skip <codes>',
        `skips that leave the exit status alone: ${SKIP_CODES.join(',')}`,
        listOf(SKIP_CODES),
      ),
    ],
    Report: [
      flag('--format <format>', "by default text, or as --output's extension says").choices(REPORT_FORMATS),
      flag('--output <file>', 'write the report there, and still print text'),
      flag('--group-by <what>', 'put the hits of each secret together').choices(['secret']),
      flag('--reveal', 'show the matched text and its line'),
      flag('--context <lines>', 'with --reveal, so many lines before and after', wholeNumber(0, MAX_CONTEXT_LINES)),
      flag('--max-hits-per-rule <count>', "report only each rule's first so many", wholeNumber(0)),
      flag('--count-only', 'only the summary'),
      flag('--count-by-input', 'add how many hits each input has'),
      flag('--fingerprint-key <key>', 'makes fingerprints HMACs with this key'),
    ],
    Running: [
      flag('--server <url>', 'send the files to this service, with the key in HITSTREAM_API_KEY'),
      flag('--backend <name>', 'auto uses a hardware GPU for large inputs').choices(BACKEND_CHOICES).default('auto'),
      flag('--workers <count>', 'how many workers scan (default: by size and cores)', wholeNumber(1, 256)),
      flag('--priority <level>', "the scan's priority on a server").choices(PRIORITIES),
      flag('--timeout-ms <ms>', 'a deadline, such as 5000 or 10m', duration(MAX_TIMER_MS)),
      flag('--spool-dir <dir>', 'where streamed and unpacked bytes wait').default(tmpdir(), 'the temporary folder'),
      flag('--cache-dir <dir>', 'where compiled rules are kept').default(
        defaultCacheDir(),
        '$XDG_CACHE_HOME/hitstream',
      ),
      flag('--no-cache', 'neither read nor keep compiled rules'),
    ],
    Limits: limitFlags((name) => !SERVICE_LIMITS.test(name)),
  };
}
