/** A method for each operation, named by its `operationId`. Other forms of an answer add `Events` or `Sarif`. */
import { bodyOf, nameOf, rawBody, read, type Content, type Upload } from './bodies.js';
import { ConnectionError, ProtocolError } from './errors.js';
import { batchesOf, oneByOne, scanBatches, type Open } from './events.js';
import { resumedBatches, type FollowOptions } from './resume.js';
import { createApi, dataOf, emptyAnswer, sending, type Api, type ClientOptions } from './transport.js';
import type * as T from './types.js';

/** Nothing is sent until the first event is asked for. Leaving the loop closes the connection. */
export type Events<Event = T.ScanEvent> = AsyncGenerator<Event, void, undefined>;
export type UploadOptions = T.UploadQuery & T.CallOptions;
/** `key` is that of a `token`. */
export type RedactUploadOptions = Options<'redactUpload'> & { key?: string | undefined };
type Options<Id extends keyof T.operations> = T.QueryOf<Id> & T.CallOptions;

const SARIF = 'application/sarif+json';
const NDJSON = 'application/x-ndjson';
const SERVER_SENT = 'text/event-stream';

export class Client {
  // Truly private, so that printing a client cannot show its key.
  readonly #api: Api;

  constructor(options: ClientOptions) {
    this.#api = createApi(options);
  }

  listRuleSets({ signal }: T.CallOptions = {}): Promise<T.RuleSetList> {
    return dataOf(this.#api.GET('/v1/rulesets', on(signal)));
  }

  getRuleSet(name: string, { signal, ...query }: Options<'getRuleSet'> = {}): Promise<T.RuleSet> {
    return dataOf(this.#api.GET('/v1/rulesets/{name}', { params: { path: { name }, query }, ...on(signal) }));
  }

  putRuleSet(
    name: string,
    body: T.RuleSetDefinition,
    options: Pick<T.QueryOf<'putRuleSet'>, 'skipInvalid'> & T.ChangeOptions = {},
  ): Promise<T.RuleSet> {
    return dataOf(this.#api.PUT('/v1/rulesets/{name}', { ...changing(name, options), body }));
  }

  /** Stores a gitleaks configuration, or a list with a rule on each line. */
  async putRuleFile(name: string, file: Content, options: T.RuleFileQuery & T.ChangeOptions): Promise<T.RuleSet> {
    return dataOf(this.#api.PUT('/v1/rulesets/{name}', { ...changing(name, options), ...sending(rawBody(file)) }));
  }

  async deleteRuleSet(name: string, options: T.ChangeOptions = {}): Promise<void> {
    await emptyAnswer(this.#api.DELETE('/v1/rulesets/{name}', changing(name, options)));
  }

  scan(body: T.ScanRequest, { signal }: T.CallOptions = {}): Promise<T.ScanResult> {
    return dataOf(this.#api.POST('/v1/scan', { body, ...on(signal) })) as Promise<T.ScanResult>;
  }

  scanSarif(body: T.ScanRequest, { signal }: T.CallOptions = {}): Promise<T.SarifLog> {
    const init = { body, headers: { accept: SARIF }, ...on(signal) };
    return dataOf(this.#api.POST('/v1/scan', init)) as Promise<T.SarifLog>;
  }

  scanEvents(body: T.ScanRequest, { signal }: T.CallOptions = {}): Events {
    const open: Open = () =>
      this.#api.POST('/v1/scan', { body, headers: { accept: NDJSON }, parseAs: 'stream', ...on(signal) });
    return oneByOne(scanBatches(open), signal);
  }

  /** `ruleset` may list several sets, with commas. */
  async scanUpload(ruleset: string, upload: Upload, options: UploadOptions = {}): Promise<T.ScanResult> {
    const init = uploading({ ruleset }, upload, options);
    return dataOf(this.#api.POST('/v1/scan/{ruleset}', init)) as Promise<T.ScanResult>;
  }

  async scanUploadSarif(ruleset: string, upload: Upload, options: UploadOptions = {}): Promise<T.SarifLog> {
    const init = uploading({ ruleset }, upload, options, SARIF);
    return dataOf(this.#api.POST('/v1/scan/{ruleset}', init)) as Promise<T.SarifLog>;
  }

  scanUploadEvents(ruleset: string, upload: Upload, options: UploadOptions = {}): Events {
    const open: Open = () =>
      this.#api.POST('/v1/scan/{ruleset}', { ...uploading({ ruleset }, upload, options, NDJSON), parseAs: 'stream' });
    return oneByOne(scanBatches(open), options.signal);
  }

  redact(body: T.RedactRequest, { signal }: T.CallOptions = {}): Promise<T.RedactResult> {
    return dataOf(this.#api.POST('/v1/redact', { body, ...on(signal) }));
  }

  /** The redacted bytes, as they come. It throws if they are cut off, so only a loop that ends has had them all. */
  async *redactUpload(ruleset: string, content: Content, options: RedactUploadOptions = {}): Events<Uint8Array> {
    const { key, signal, ...query } = options;
    const { headers, ...body } = sending(rawBody(content), 'application/octet-stream');
    // A header holds a character for each byte.
    if (key !== undefined) headers['x-redact-key'] = String.fromCharCode(...new TextEncoder().encode(key));
    const params = { path: { ruleset }, query: { ...nameOf(content), ...query } };
    const init = { params, headers, ...body, parseAs: 'stream' as const, ...on(signal) };
    const { response } = await this.#api.POST('/v1/redact/{ruleset}', init);
    if (response.headers.get('content-type') !== 'application/octet-stream')
      throw new ProtocolError("The server's answer is not redacted bytes");
    if (response.body) yield* read(response.body as ReadableStream<Uint8Array>);
  }

  createJob(body: T.JobRequest, { signal, idempotencyKey }: T.RepeatOptions = {}): Promise<T.Job> {
    return dataOf(this.#api.POST('/v1/jobs', { body, headers: keyed(idempotencyKey), ...on(signal) }));
  }

  async createUploadJob(
    ruleset: string,
    upload: Upload,
    { idempotencyKey, ...options }: T.QueryOf<'createUploadJob'> & T.RepeatOptions = {},
  ): Promise<T.Job> {
    const init = uploading({ ruleset }, upload, options);
    Object.assign(init.headers, keyed(idempotencyKey));
    return dataOf(this.#api.POST('/v1/jobs/upload/{ruleset}', init));
  }

  listJobs({ signal, ...query }: Options<'listJobs'> = {}): Promise<T.JobList> {
    return dataOf(this.#api.GET('/v1/jobs', { params: { query }, ...on(signal) }));
  }

  getJob(id: string, { signal, ...query }: Options<'getJob'> = {}): Promise<T.Job> {
    return dataOf(this.#api.GET('/v1/jobs/{id}', { params: { path: { id }, query }, ...on(signal) }));
  }

  /** Waits for the job's end. With a `limit`, it gives a page, whose `next` is the next one's `after`. */
  getJobHits(id: string, { signal, ...query }: Options<'getJobHits'> = {}): Promise<T.ScanResult> {
    const init = { params: { path: { id }, query }, ...on(signal) };
    return dataOf(this.#api.GET('/v1/jobs/{id}/hits', init)) as Promise<T.ScanResult>;
  }

  getJobSarif(id: string, { signal }: T.CallOptions = {}): Promise<T.SarifLog> {
    const init = { params: { path: { id } }, headers: { accept: SARIF }, ...on(signal) };
    return dataOf(this.#api.GET('/v1/jobs/{id}/hits', init)) as Promise<T.SarifLog>;
  }

  /** Gives each of a job's events once, whatever happens to the connection or the service meanwhile. */
  getJobEvents(id: string, options: FollowOptions = {}): Events {
    // Only as server-sent events does a stream say that it has been resumed past its end.
    const init = { headers: { accept: SERVER_SENT }, parseAs: 'stream' as const, ...on(options.signal) };
    const open = (after: number): ReturnType<Open> =>
      this.#api.GET('/v1/jobs/{id}/hits', { params: { path: { id }, query: { after } }, ...init });
    return oneByOne(resumedBatches(open, options), options.signal);
  }

  cancelJob(id: string, { signal }: T.CallOptions = {}): Promise<T.Job> {
    return dataOf(this.#api.POST('/v1/jobs/{id}/cancel', { params: { path: { id } }, ...on(signal) }));
  }

  async deleteJob(id: string, { signal }: T.CallOptions = {}): Promise<void> {
    await emptyAnswer(this.#api.DELETE('/v1/jobs/{id}', { params: { path: { id } }, ...on(signal) }));
  }

  listDatasets({ signal }: T.CallOptions = {}): Promise<T.DatasetList> {
    return dataOf(this.#api.GET('/v1/datasets', on(signal)));
  }

  getDataset(name: string, { signal }: T.CallOptions = {}): Promise<T.Dataset> {
    return dataOf(this.#api.GET('/v1/datasets/{name}', { params: { path: { name } }, ...on(signal) }));
  }

  putDataset(name: string, body: T.DatasetDefinition, options: T.ChangeOptions = {}): Promise<T.Dataset> {
    return dataOf(this.#api.PUT('/v1/datasets/{name}', { ...changing(name, options), body }));
  }

  updateDataset(name: string, body: T.DatasetChange, options: T.ChangeOptions = {}): Promise<T.Dataset> {
    return dataOf(this.#api.PATCH('/v1/datasets/{name}', { ...changing(name, options), body }));
  }

  listDatasetInputs(
    name: string,
    { signal, ...query }: Options<'listDatasetInputs'> = {},
  ): Promise<T.DatasetInputList> {
    return dataOf(this.#api.GET('/v1/datasets/{name}/inputs', { params: { path: { name }, query }, ...on(signal) }));
  }

  removeDatasetInputs(
    name: string,
    options: T.QueryOf<'removeDatasetInputs'> & T.ChangeOptions,
  ): Promise<T.DatasetRemoval> {
    return dataOf(this.#api.DELETE('/v1/datasets/{name}/inputs', changing(name, options)));
  }

  async addDatasetInputs(
    name: string,
    upload: Upload,
    { idempotencyKey, ...options }: T.QueryOf<'addDatasetInputs'> & T.ChangeOptions & T.RepeatOptions = {},
  ): Promise<T.Dataset> {
    const init = { ...changing(name, { ...nameOf(upload), ...options }), ...sending(bodyOf(upload)) };
    Object.assign(init.headers, keyed(idempotencyKey));
    return dataOf(this.#api.POST('/v1/datasets/{name}/inputs', init));
  }

  async deleteDataset(name: string, options: T.ChangeOptions = {}): Promise<void> {
    await emptyAnswer(this.#api.DELETE('/v1/datasets/{name}', changing(name, options)));
  }

  plan(body: T.PlanRequest, { signal }: T.CallOptions = {}): Promise<T.PlanResult> {
    return dataOf(this.#api.POST('/v1/plan', { body, ...on(signal) }));
  }

  listDevices({ signal }: T.CallOptions = {}): Promise<T.DeviceList> {
    return dataOf(this.#api.GET('/v1/devices', on(signal)));
  }

  getKernels({ signal }: T.CallOptions = {}): Promise<T.KernelCache> {
    return dataOf(this.#api.GET('/v1/kernels', on(signal)));
  }

  clearKernels({ signal }: T.CallOptions = {}): Promise<T.KernelCache> {
    return dataOf(this.#api.DELETE('/v1/kernels', on(signal)));
  }

  /** Every batch from now on. It has no end of its own, so it throws a `ConnectionError` when the service stops. */
  async *watchTelemetry({ signal, onOpen }: T.CallOptions & { onOpen?: () => void } = {}): Events<T.TelemetryEvent> {
    const init = { headers: { accept: SERVER_SENT }, parseAs: 'stream' as const, ...on(signal) };
    const { response } = await this.#api.GET('/v1/telemetry', init);
    onOpen?.();
    yield* oneByOne(batchesOf(response) as AsyncIterable<T.TelemetryEvent[]>, signal);
    throw new ConnectionError('The server ended the telemetry stream');
  }

  getCaller({ signal }: T.CallOptions = {}): Promise<T.Caller> {
    return dataOf(this.#api.GET('/v1/caller', on(signal)));
  }

  getHealth({ signal }: T.CallOptions = {}): Promise<T.Health> {
    return dataOf(this.#api.GET('/healthz', on(signal)));
  }

  getReadiness({ signal }: T.CallOptions = {}): Promise<T.Readiness> {
    return dataOf(this.#api.GET('/readyz', on(signal)));
  }

  /** In Prometheus's text format. */
  getMetrics({ signal }: T.CallOptions = {}): Promise<string> {
    return dataOf(this.#api.GET('/metrics', { headers: { accept: 'text/plain' }, parseAs: 'text', ...on(signal) }));
  }

  getOpenApi({ signal }: T.CallOptions = {}): Promise<Record<string, unknown>> {
    return dataOf(this.#api.GET('/openapi.json', on(signal)));
  }
}

const on = (signal: AbortSignal | undefined): { signal: AbortSignal | null } => ({ signal: signal ?? null });

const keyed = (key: string | undefined): Record<string, string> =>
  key === undefined ? {} : { 'idempotency-key': key };

function changing(
  name: string,
  { signal, ifMatch, ifNoneMatch, ...query }: T.ChangeOptions,
): ReturnType<typeof on> & { params: { path: { name: string }; header: Record<string, string> } } {
  const header = {
    ...(ifMatch !== undefined && { 'if-match': ifMatch }),
    ...(ifNoneMatch !== undefined && { 'if-none-match': ifNoneMatch }),
  };
  const params = { path: { name }, query, header };
  return { params, ...on(signal) };
}

function uploading<Path>(
  path: Path,
  upload: Upload,
  { signal, ...query }: UploadOptions,
  accept?: string,
): ReturnType<typeof sending> & ReturnType<typeof on> & { params: { path: Path; query: T.UploadQuery } } {
  return {
    params: { path, query: { ...nameOf(upload), ...query } },
    ...sending(bodyOf(upload), accept),
    ...on(signal),
  };
}
