// `npm run settings`: writes the settings in docs/operations.md from the flags themselves.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { serveFlags } from '../dist/src/cli/serve-flags.js';

export const PAGE = fileURLToPath(new URL('../docs/operations.md', import.meta.url));
const MARK = '<!-- The rest is written by `npm run settings`. -->\n';

function rowOf({ flags, description, defaultValue, defaultValueDescription, argChoices }) {
  const [, meaning, described = ''] = /^(.*?)(?: \(default: (.*)\))?$/s.exec(description);
  const choices = argChoices ? ` (${argChoices.map((choice) => `\`${choice}\``).join(', ')})` : '';
  const text = meaning
    .replace(/^the limit for /, '')
    .replace(/--[a-z][a-z0-9-]*|\b[A-Z][A-Z0-9]*_[A-Z_]+\b/g, '`$&`')
    .replace(/^[a-z]/, (first) => first.toUpperCase());
  return `| \`${flags}\` | ${defaultValueDescription ?? defaultValue ?? described} | ${text}${choices} |`;
}

/** The page as it should be. */
export async function pageWithSettings() {
  const [written] = readFileSync(PAGE, 'utf8').split(MARK);
  const tables = Object.entries(serveFlags()).map(([heading, options]) =>
    [`### ${heading}\n`, '| Flag | Default | Meaning |', '| - | - | - |', ...options.map(rowOf)].join('\n'),
  );
  return format([written + MARK, ...tables].join('\n\n'), { ...(await resolveConfig(PAGE)), filepath: PAGE });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, await pageWithSettings());
