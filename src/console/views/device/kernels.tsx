import type { VNode } from 'preact';
import type { Kernel } from '../../../client/index.js';
import { api } from '../../api.js';
import { count, counted, duration, percent } from '../../format.js';
import { ErrorNotice, Loaded } from '../../ui/feedback.js';
import { Card, Table, type Column } from '../../ui/layout.js';
import { useAction, useLoad } from '../../ui/requests.js';

const POLL_MS = 3000;
const COLUMNS: Column<Kernel>[] = [
  { title: 'Kernel', cell: ({ id }) => <span class="mono">{id}</span> },
  { title: 'Level', cell: ({ level }) => level },
  { title: 'Uses', isNumber: true, cell: ({ useCount }) => count(useCount) },
  { title: 'Timed runs', isNumber: true, cell: ({ runs }) => count(runs) },
  { title: 'Compiled in', isNumber: true, cell: ({ compileMs }) => duration(compileMs) },
  { title: 'Mean run', isNumber: true, cell: ({ runs, meanMs }) => (runs > 0 ? duration(meanMs) : '–') },
  { title: 'Total', isNumber: true, cell: ({ runs, totalMs }) => (runs > 0 ? duration(totalMs) : '–') },
];

export function KernelsCard({ hasGpu }: { hasGpu: boolean }): VNode {
  const cache = useLoad(
    (signal) => api().getKernels({ signal }),
    [hasGpu],
    () => (hasGpu ? POLL_MS : undefined),
  );
  const clearing = useAction();
  const clear = (
    <button
      class="small"
      aria-busy={clearing.isBusy}
      onClick={() => clearing.run(() => api().clearKernels(), cache.reload)}
    >
      Clear the cache
    </button>
  );
  return (
    <Card title="Kernel cache" aside={hasGpu && clear}>
      <ErrorNotice error={clearing.error} />
      <Loaded from={cache}>
        {({
          stats: { cacheHits, cacheMisses, kernelsCompiled, totalCompilationTime },
          kernels,
          hot,
          recompile,
          cold,
        }) =>
          kernels.length === 0 ? (
            <p class="muted">
              {hasGpu
                ? 'It is empty. A kernel is compiled when a scan first needs it.'
                : 'The CPU backend compiles no kernels, so the cache stays empty.'}
            </p>
          ) : (
            <>
              <dl class="facts">
                <div>
                  <dt>Served from the cache</dt>
                  <dd>
                    {percent(cacheHits / Math.max(1, cacheHits + cacheMisses))} of{' '}
                    {counted(cacheHits + cacheMisses, 'lookup')}
                  </dd>
                </div>
                <div>
                  <dt>Compiled</dt>
                  <dd>
                    {count(kernelsCompiled)}, in {duration(totalCompilationTime)}
                  </dd>
                </div>
                <div>
                  <dt>Rule sets</dt>
                  <dd>
                    {hot.length} hot, {recompile.length} being specialised, {cold.length} cold
                  </dd>
                </div>
              </dl>
              <Table label="Kernels" rows={kernels} keyOf={({ key }) => key} columns={COLUMNS} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
