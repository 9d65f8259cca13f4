/** Rules in the forms in which they reach the compiler and the store. */
import type { ListFormat } from './list-format.js';
import type { MatchFlags, RuleSetDefinition } from './rule.js';

/** A list of rules or a `RuleSetDefinition` as text, which crosses to a thread faster than objects do. */
export interface JsonSource {
  json: string;
}

export type RuleSource = JsonSource | { file: Uint8Array; format: ListFormat; flags: MatchFlags };

export function jsonSource({ rules, allow, dialect }: RuleSetDefinition): JsonSource {
  return { json: JSON.stringify({ rules, allow, dialect }) };
}
