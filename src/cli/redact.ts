/** `hitstream redact`: its flags. */
import { Option, type Command } from 'commander';
import { DEFAULT_LIMITS } from '../base/limits.js';
import { MAX_KEEP_LAST, REPLACEMENTS, TEXT_FORMATS } from '../protocol/redaction.js';
import { addFlags, flag, keepEither, listOf, wholeNumber } from './flags.js';
import type { RedactFlags } from './redact/flags.js';
import { flagGroups as scanFlagGroups } from './scan.js';
import { EXIT } from './terminal.js';

const DEFAULT_SETS = 'secrets,pii';

const EXAMPLES = `
Exit status: 0 all was redacted; 2 an error. Output then stops before what could not be searched, and no file is left half written.

Examples:
  tail -f app.log | hitstream redact
  hitstream redact export.csv --replace mask --keep-last 4 --output clean.csv
  hitstream redact logs --output clean-logs`;

export function addRedactCommand(program: Command): void {
  const command = program
    .command('redact')
    .description('Copies standard input, files or folders with their secrets and personal data replaced.')
    .argument('[paths...]', 'files and folders (default: standard input)')
    .addHelpText('after', EXAMPLES);
  addFlags(command, flagGroups());
  command.action(async (paths: string[], given: RedactFlags) => {
    // A stream may go on for ever.
    const flags = { ...DEFAULT_LIMITS, ...given, maxInput: Infinity };
    if (flags.rules !== undefined && flags.ruleset !== undefined) keepEither(command, flags, 'rules', 'ruleset');
    // No rule file is sought beside the content, which could otherwise choose what is left in it.
    if (flags.rules === undefined) flags.ruleset ??= DEFAULT_SETS;
    const { runRedact } = await import('./redact/run.js');
    const status = (process.exitCode = await runRedact(paths, flags));
    // After a signal, output that nobody reads must not keep the process.
    if (status > EXIT.signalled) process.exit();
  });
}

function flagGroups(): Record<string, Option[]> {
  const groups = scanFlagGroups();
  const named = (options: Option[], ...names: string[]): Option[] =>
    options.filter((one) => names.includes(one.name()));
  // These have no variable, since one that is meant for `scan` would quietly change what is written, or where.
  const ownOnly = ({ flags, description, parseArg }: Option): Option =>
    parseArg ? new Option(flags, description).argParser(parseArg) : new Option(flags, description);
  return {
    Inputs: named(groups.Inputs!, 'exclude', 'name', 'decode').map(ownOnly),
    Rules: [
      flag('--ruleset <names>', `secrets, pii or a server's sets, with commas (default: ${DEFAULT_SETS})`),
      ...groups.Rules!.filter((option) => option.name() !== 'ruleset'),
    ],
    Output: [
      new Option('--output <path>', 'the file or folder to write (default: standard output)'),
      flag('--replace <kind>', 'what stands in for a secret (default: label)').choices(REPLACEMENTS),
      flag('--keep-last <count>', 'how many characters a mask leaves', wholeNumber(0, MAX_KEEP_LAST)),
      flag('--replace-by-rule <list>', 'such as payment-card:mask:4,email-address:token', listOf()),
      flag('--redact-key <key>', 'the key for tokens; prefer the variable'),
      new Option('--format <format>', 'the format to keep valid (default: by name or first lines)').choices(
        TEXT_FORMATS,
      ),
    ],
    Running: groups.Running!,
    Limits: named(groups.Limits!, 'max-pattern', 'max-regexes', 'max-literals', 'max-spool'),
  };
}
