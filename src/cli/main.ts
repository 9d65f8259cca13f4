#!/usr/bin/env node
/** Starts `program.ts` from its bundle. */
import { bundleOf } from '../base/bundles.js';

await import(bundleOf('program.js').href);
