import js from '@eslint/js';
import { defineConfig, globalIgnores, includeIgnoreFile } from 'eslint/config';
import globals from 'globals';
import { fileURLToPath } from 'node:url';
import tseslint from 'typescript-eslint';
import { importDirection, IMPORTS } from './scripts/import-direction.js';

export default defineConfig(
  includeIgnoreFile(fileURLToPath(new URL('.gitignore', import.meta.url))),
  // These two folders are AssemblyScript, which its own compiler checks.
  globalIgnores(['.*/', 'src/*/*assembly/']),
  js.configs.recommended,
  {
    files: ['**/*.ts', '**/*.cts', '**/*.tsx'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: ['tsconfig.json', 'src/console/tsconfig.json'] } },
    rules: {
      // Automaton loops index tables whose bounds hold by construction.
      '@typescript-eslint/no-non-null-assertion': 'off',
      // Fastify plugins are async whether or not they wait.
      '@typescript-eslint/require-await': 'off',
      // It takes seconds, and the source has no enums.
      '@typescript-eslint/no-unsafe-enum-assignment': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    files: ['src/**', 'routes/**'],
    plugins: { hitstream: { rules: { 'import-direction': importDirection } } },
    rules: {
      'hitstream/import-direction': ['error', IMPORTS],
      'no-restricted-globals': ['error', { name: 'RegExp', message: "Users' patterns must never reach RegExp." }],
    },
  },
  { files: ['**/*.js'], languageOptions: { globals: globals.nodeBuiltin } },
);
