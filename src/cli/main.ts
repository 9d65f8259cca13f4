#!/usr/bin/env node
/** The `hitstream` command. */
import { Command, CommanderError } from 'commander';
import { asError } from '../errors.js';
import { VERSION } from '../package-files.js';
import { addServeCommand } from './serve.js';

const ERROR_STATUS = 2;

const program = new Command('hitstream')
  .description('Scans bytes for many patterns at once, on a GPU or the CPU.')
  .version(VERSION)
  .exitOverride();
addServeCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own message already.
  if (!(error instanceof CommanderError)) console.error(`error: ${asError(error).message}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : ERROR_STATUS;
}
