/** The `hitstream` command. */
import { Command, CommanderError } from 'commander';
import { asError } from '../base/errors.js';
import { VERSION } from '../base/package-files.js';
import { addRedactCommand } from './redact.js';
import { addRulesCommand } from './rules.js';
import { addScanCommand } from './scan.js';
import { addServeCommand } from './serve.js';
import { EXIT, notify } from './terminal.js';

// Node exits with 1 after a crash, which here would mean hits.
process.once('uncaughtExceptionMonitor', () => process.once('exit', () => (process.exitCode = EXIT.error)));

const program = new Command('hitstream')
  .description('Scans bytes for many patterns at once, on a GPU or the CPU.')
  .version(VERSION)
  .exitOverride();
addScanCommand(program);
addRedactCommand(program);
addRulesCommand(program);
addServeCommand(program);
// With nobody to read notices, the exit status still tells.
process.stderr.on('error', () => undefined);
// A reader may leave early, as `head` does. What writes a report sees its own failures.
process.stdout.on('error', () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own message already.
  if (!(error instanceof CommanderError)) notify('error', asError(error).message);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.clean : EXIT.error;
}
