/** Everything behind the routes: a scanner, and around it rule sets, datasets, jobs, admission and metrics. */
import type { Logger } from 'pino';
import { ServiceError } from '../base/errors.js';
import { describeLimit } from '../base/limits.js';
import { Compiler } from '../compiler/compiler.js';
import { Roots } from '../inputs/files/roots.js';
import { Buckets } from '../inputs/s3/buckets.js';
import type { S3Settings } from '../inputs/s3/settings.js';
import { Admission } from '../scan/admission.js';
import { startEngine, type Engine, type ScannerSettings } from '../scan/engine.js';
import { Scanner } from '../scan/scanner.js';
import type { Cluster } from './cluster/cluster.js';
import type { ClusterSettings } from './cluster/settings.js';
import { Additions } from './datasets/additions.js';
import { Datasets } from './datasets/datasets.js';
import { EmbeddedJobs } from './jobs/embedded.js';
import type { Jobs } from './jobs/jobs.js';
import { Metrics } from './metrics.js';
import { openLocalStore, type Store } from './store/local.js';
import { loadRuleFiles, type RuleFileSettings } from './store/rule-folder.js';
import { RuleSetStore } from './store/rule-sets.js';

export interface Settings extends ScannerSettings, RuleFileSettings, S3Settings, ClusterSettings {
  readonly roots: readonly string[];
  /** Without it, nothing outlasts the service. */
  readonly dataDir?: string | undefined;
  readonly redactKey?: string | undefined;
}

/** What starts a service's threads. Whoever runs many services in turn can lend them threads that are warm. */
const OWN_THREADS = { Compiler, startEngine };

export class Service extends Scanner {
  readonly admission: Admission;
  readonly buckets: Buckets;
  readonly datasets: Datasets;
  readonly additions: Additions;
  readonly jobs: Jobs;
  readonly metrics: Metrics;
  /** For the tokens of requests that bring no key. */
  readonly redactKey: string | undefined;

  private constructor(
    settings: Settings,
    engine: Engine,
    readonly roots: Roots,
    readonly compiler: Compiler,
    private readonly store: Store,
    private readonly cluster: Cluster | undefined,
    readonly ruleSets: RuleSetStore,
    log: Logger,
  ) {
    super(settings, engine);
    this.redactKey = settings.redactKey;
    this.admission = new Admission(this.limits);
    this.metrics = new Metrics(this.queue, this.backend.devices, this.admission, {
      data: store.folder,
      spool: settings.spoolDir,
    });
    this.onScanEnd = (summary) => this.metrics.scanEnded(summary);
    this.onSkip = (skip) => this.metrics.skipped(skip);
    this.metrics.watchJobs(() => this.jobs.count());
    this.buckets = new Buckets(settings, this.uploads);
    this.datasets = new Datasets(this, store.datasets, log);
    this.additions = new Additions(this.datasets, store.additions, cluster?.additions, this.limits);
    this.jobs = cluster?.jobsFor(this, this.admission) ?? new EmbeddedJobs(this, store.jobs, this.admission, log);
  }

  static async start(settings: Settings, log: Logger, threads = OWN_THREADS): Promise<Service> {
    const roots = await Roots.open(settings.roots);
    const compiler = new threads.Compiler(settings.limits);
    let store: Store | undefined;
    let cluster: Cluster | undefined;
    let engine: Engine | undefined;
    try {
      store = await openLocalStore(settings.dataDir);
      roots.hide(store.localPaths);
      if (settings.nats) cluster = await (await import('./cluster/cluster.js')).joinCluster(settings, store, log);
      const ruleSets = await RuleSetStore.open((cluster ?? store).ruleSets, compiler, store.cacheDir);
      await loadRuleFiles(ruleSets, settings, log);
      engine = await threads.startEngine(settings, log);
      const service = new Service(settings, engine, roots, compiler, store, cluster, ruleSets, log);
      await service.datasets.start(() => service.jobs.start());
      return service;
    } catch (error) {
      await Promise.all([compiler.close(), engine?.backend.close(), store?.close(), cluster?.close()]);
      await engine?.spool.close();
      throw error;
    }
  }

  protected override get openRequests(): number {
    return this.admission.requests;
  }

  /** Starts the threads that a first request would otherwise wait for. */
  warmUp(): void {
    this.compiler.start();
    this.renderers.start();
  }

  /** Throws while the store is out of reach. */
  checkStore(): void {
    this.cluster?.check();
  }

  /** Refuses new work, puts jobs aside, and gives the admitted requests until `--drain-timeout` to end. */
  async drain(): Promise<void> {
    const timer = setTimeout(() => {
      const detail = `The service is stopping, and the scan passed ${describeLimit(this.limits, 'drainTimeout')}.`;
      for (const scan of this.scans) scan.abort(new ServiceError('unavailable', detail));
    }, this.limits.drainTimeout);
    this.datasets.stop();
    await Promise.all([this.admission.drain(), this.jobs.stop()]);
    clearTimeout(timer);
  }

  override async close(): Promise<void> {
    this.datasets.stop();
    await this.jobs.stop();
    await this.datasets.close();
    await Promise.all([super.close(), this.compiler.close(), this.buckets.close()]);
    await Promise.all([this.store.close(), this.cluster?.close()]);
  }
}
