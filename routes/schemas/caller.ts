import { Type } from 'typebox';
import { ROLES } from '../../src/service/access/key-file.js';
import { component, oneOfStrings, text } from './common.js';

export const Caller = component('Caller', {
  fields: {
    role: oneOfStrings(ROLES, 'Without keys, everyone is an admin.'),
    name: Type.Optional(text("The key's name.")),
    scope: Type.Optional(text('Its scope, whose rule sets and datasets it may change.')),
  },
  example: { role: 'scan', name: 'ci' },
});
