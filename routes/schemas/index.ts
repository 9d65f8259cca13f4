/** The schemas that become named components of the OpenAPI document. */
import { Caller } from './caller.js';
import { Problem, RuleError } from './common.js';
import { DATASET_SCHEMAS } from './datasets.js';
import { EVENT_SCHEMAS } from './events.js';
import { Health, Readiness } from './health.js';
import { Job, JobList, JobOutline, JobProgress, JobRequest } from './jobs.js';
import { PLANNING_SCHEMAS } from './planning.js';
import { REDACTION_SCHEMAS } from './redaction.js';
import {
  BusyTimes,
  Decoded,
  Hit,
  SarifLog,
  ScanResult,
  ScanTelemetry,
  Skip,
  Span,
  StageTimes,
  Summary,
} from './results.js';
import {
  Allowlist,
  Requirement,
  Rule,
  RuleContext,
  RuleSetDefinition,
  RuleSetInfo,
  RuleSetList,
  RuleWarning,
} from './rules.js';
import { Hints, Input, ScanOptions, ScanRequest, Selection } from './scans.js';
import { WATCHING_SCHEMAS } from './watching.js';

export const NAMED_SCHEMAS: readonly object[] = [
  ...[Problem, RuleError, Health, Readiness, Caller],
  ...[Allowlist, Requirement, Rule, RuleContext, RuleSetDefinition, RuleSetInfo, RuleSetList, RuleWarning],
  ...[Selection, Input, ScanOptions, Hints, ScanRequest],
  ...[Span, Decoded, Hit, Skip, StageTimes, BusyTimes, ScanTelemetry, Summary, ScanResult, SarifLog],
  ...[JobRequest, JobOutline, JobProgress, Job, JobList],
  ...DATASET_SCHEMAS,
  ...REDACTION_SCHEMAS,
  ...PLANNING_SCHEMAS,
  ...WATCHING_SCHEMAS,
  ...EVENT_SCHEMAS,
];
