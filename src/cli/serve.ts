/** `hitstream serve`. */
import { delimiter } from 'node:path';
import type { Command } from 'commander';
import { addFlags } from './flags.js';
import { serveFlags } from './serve-flags.js';
import type { ServeFlags } from './serving.js';

export function addServeCommand(program: Command): void {
  // Kubernetes sets this for a service named hitstream.
  if (process.env.HITSTREAM_PORT?.startsWith('tcp://')) delete process.env.HITSTREAM_PORT;
  // Other empty variables count as unset, but an empty one of these is likely a secret that did not arrive.
  const emptyKey = ['HITSTREAM_API_KEY', 'HITSTREAM_API_KEYS_FILE'].find((name) => process.env[name] === '');
  const isNatsEmpty = process.env.HITSTREAM_NATS === '';

  const command = program.command('serve').description('Starts the HTTP service.');
  addFlags(command, serveFlags());
  command.action(async (flags: ServeFlags) => {
    if (emptyKey && flags.apiKey === undefined && flags.apiKeysFile === undefined)
      throw new Error(`${emptyKey} is empty: give it a value, or unset it to serve loopback without keys`);
    if (flags.nats === undefined ? isNatsEmpty : flags.nats.trim() === '')
      throw new Error('--nats (HITSTREAM_NATS) is empty: name a server, or leave it out to run without a cluster');
    const isFromVariable = command.getOptionValueSource('root') === 'env';
    const roots = (flags.root ?? []).flatMap((root) => (isFromVariable ? root.split(delimiter).filter(Boolean) : root));
    // Loaded late, so that the other commands, `--help` and a mistyped flag start sooner.
    const { serve } = await import('./serving.js');
    await serve(flags, roots);
  });
}
