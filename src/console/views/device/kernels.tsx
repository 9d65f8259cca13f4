import type { VNode } from 'preact';
import type { Kernel, KernelCache } from '../../../client/index.js';
import { api, isAdmin } from '../../api.js';
import { count, counted, duration, percent } from '../../format.js';
import { ErrorNotice, Loaded } from '../../ui/feedback.js';
import { Card, Table, Terms, type Column } from '../../ui/layout.js';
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
      onClick={() => clearing.run(() => api().clearKernels().then(cache.reload))}
    >
      Clear the cache
    </button>
  );
  const whyEmpty = hasGpu
    ? 'It is empty. A kernel is compiled when a scan first needs it.'
    : 'The CPU backend compiles no kernels, so the cache stays empty.';
  return (
    <Card title="Kernel cache" aside={hasGpu && isAdmin.value && clear}>
      <ErrorNotice error={clearing.error} />
      <Loaded from={cache}>
        {(data) => (data.kernels.length === 0 ? <p class="muted">{whyEmpty}</p> : <Kernels cache={data} />)}
      </Loaded>
    </Card>
  );
}

function Kernels({ cache: { stats, kernels, hot, recompile, cold } }: { cache: KernelCache }): VNode {
  const lookups = stats.cacheHits + stats.cacheMisses;
  const facts = {
    'Served from the cache': `${percent(stats.cacheHits / Math.max(1, lookups))} of ${counted(lookups, 'lookup')}`,
    Compiled: `${count(stats.kernelsCompiled)}, in ${duration(stats.totalCompilationTime)}`,
    'Rule sets': `${hot.length} hot, ${recompile.length} being specialised, ${cold.length} cold`,
  };
  return (
    <>
      <Terms as="facts" of={facts} />
      <Table label="Kernels" rows={kernels} keyOf={({ key }) => key} columns={COLUMNS} />
    </>
  );
}
