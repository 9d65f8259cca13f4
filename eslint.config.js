import js from '@eslint/js';
import { defineConfig, globalIgnores, includeIgnoreFile } from 'eslint/config';
import globals from 'globals';
import { fileURLToPath } from 'node:url';
import tseslint from 'typescript-eslint';
import { importDirection } from './scripts/import-direction.js';

const IMPORTS = {
  // From the top down. A part is a folder or file of src/, or routes/ or openapi/.
  layers: [
    ['cli'],
    ['app', 'client'],
    ['routes'],
    ['service', 'access'],
    ['cluster', 'metrics'],
    ['jobs'],
    ['datasets', 'admission'],
    ['store', 'scanner'],
    ['queue'],
    ['gpu'],
    ['cpu'],
    ['work'],
    ['hits'],
    ['inputs', 'rules'],
    ['regex', 'policy'],
    ['limits'],
    ['errors', 'abort', 'search', 'package-files'],
  ],
  only: { console: ['client'], client: ['openapi'], policy: [] },
  packages: {
    fastify: ['routes', 'app'],
    '@fastify/': ['routes'],
    webgpu: ['gpu'],
    libsql: ['store'],
    '@nats-io/': ['cluster'],
    '@aws-sdk/': ['inputs'],
  },
};

export default defineConfig(
  includeIgnoreFile(fileURLToPath(new URL('.gitignore', import.meta.url))),
  // wasm/ is AssemblyScript, which its own compiler checks.
  globalIgnores(['.*/', 'wasm/']),
  js.configs.recommended,
  {
    files: ['**/*.ts', '**/*.tsx'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // Automaton loops index tables whose bounds hold by construction.
      '@typescript-eslint/no-non-null-assertion': 'off',
      // Fastify plugins are async whether or not they wait.
      '@typescript-eslint/require-await': 'off',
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
