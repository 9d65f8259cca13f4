/** The API's schemas by name. They come from the OpenAPI document. */
import type { components, operations } from '../../openapi/types.js';

export type { components, operations, paths } from '../../openapi/types.js';

export type Schemas = components['schemas'];
export type QueryOf<Id extends keyof operations> = NonNullable<operations[Id]['parameters']['query']>;

export type Allowlist = Schemas['Allowlist'];
export type BatchTelemetry = Omit<TelemetryEvent, 'seq' | 'type'>;
export type Caller = Schemas['Caller'];
export type Dataset = Schemas['Dataset'];
export type DatasetChange = Schemas['DatasetChange'];
export type DatasetDefinition = Schemas['DatasetDefinition'];
export type DatasetInput = Schemas['DatasetInput'];
export type DatasetInputList = Schemas['DatasetInputList'];
export type DatasetList = Schemas['DatasetList'];
export type DatasetRemoval = Schemas['DatasetRemoval'];
export type Device = Schemas['Device'];
export type DeviceList = Schemas['DeviceList'];
export type Health = Schemas['Health'];
export type Hints = Schemas['Hints'];
export type Hit = Schemas['Hit'];
export type Input = Schemas['Input'];
export type Job = Schemas['Job'];
export type JobList = Schemas['JobList'];
export type JobRequest = Schemas['JobRequest'];
export type Kernel = Schemas['Kernel'];
export type KernelCache = Schemas['KernelCache'];
export type PlanRequest = Schemas['PlanRequest'];
export type PlanResult = Schemas['PlanResult'];
export type Problem = Schemas['Problem'];
export type Readiness = Schemas['Readiness'];
export type Recommendation = Schemas['Recommendation'];
export type RedactedInput = Schemas['RedactedInput'];
export type RedactOptions = Schemas['RedactOptions'];
export type RedactRequest = Schemas['RedactRequest'];
export type RedactResult = Schemas['RedactResult'];
export type Roofline = Schemas['Roofline'];
export type Rule = Schemas['Rule'];
export type RuleError = Schemas['RuleError'];
export type RuleSet = Schemas['RuleSet'];
export type RuleSetDefinition = Schemas['RuleSetDefinition'];
export type RuleSetList = Schemas['RuleSetList'];
export type SarifLog = Schemas['SarifLog'];
export type ScanOptions = Schemas['ScanOptions'];
export type ScanRequest = Schemas['ScanRequest'];
export type ScanResult = Schemas['ScanResult'];
export type Selection = Schemas['Selection'];
export type Skip = Schemas['Skip'];
export type Summary = Schemas['Summary'];

/** An upload's name, options and hints, side by side. */
export type UploadQuery = QueryOf<'scanUpload'>;
export type RuleFileQuery = QueryOf<'putRuleSet'> & Required<Pick<QueryOf<'putRuleSet'>, 'format'>>;

export type HitEvent = Schemas['HitEvent'];
export type SkipEvent = Schemas['SkipEvent'];
export type TelemetryEvent = Schemas['TelemetryEvent'];
export type SummaryEvent = Schemas['SummaryEvent'];
export type ScanEvent = Schemas['ScanEvent'];

export interface CallOptions {
  /** Aborting it closes the connection, and the call throws the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface RepeatOptions extends CallOptions {
  /** A text of your own, such as a UUID. A call that is repeated with the same one does nothing, and gives the first answer. */
  idempotencyKey?: string | undefined;
}

/** A change whose condition does not hold is not made, and throws `precondition_failed`. */
export interface ChangeOptions extends CallOptions {
  /** The `etag` that was read: make the change only if nobody has made another since. */
  ifMatch?: string | undefined;
  /** Create it, but leave one that exists as it is. */
  ifNoneMatch?: '*' | undefined;
}
