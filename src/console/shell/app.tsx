import type { ComponentType, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { api, apiKey, caller, isChangingKey, isLocked, mayStore } from '../api.js';
import { ruleSetForm } from '../forms/rule-set-draft.js';
import { linkTo, route, type ViewName } from '../route.js';
import { isDark, toggleTheme } from '../theme.js';
import { Empty, Loaded } from '../ui/feedback.js';
import { Icon } from '../ui/icon.js';
import { useLoad } from '../ui/requests.js';
import { DatasetView } from '../views/datasets/dataset.js';
import { datasetForm } from '../views/datasets/create.js';
import { DatasetsView } from '../views/datasets/list.js';
import { DeviceView } from '../views/device/device.js';
import { jobForm } from '../views/jobs/create.js';
import { JobView } from '../views/jobs/job.js';
import { JobsView } from '../views/jobs/list.js';
import { RuleSetsView } from '../views/rule-sets/list.js';
import { RuleSetView } from '../views/rule-sets/rule-set.js';
import { ScanView } from '../views/scan/scan.js';
import { Activity } from './activity.js';
import { KeyPrompt } from './key-prompt.js';

interface View {
  readonly name: ViewName;
  readonly title: string;
  readonly Page: ComponentType;
  readonly ItemPage?: ComponentType<{ id: string }>;
  readonly needsStoring?: boolean;
}

const VIEWS: readonly View[] = [
  { name: 'scan', title: 'Scan', Page: ScanView },
  { name: 'rulesets', title: 'Rule sets', Page: RuleSetsView, ItemPage: RuleSetView },
  { name: 'datasets', title: 'Datasets', Page: DatasetsView, ItemPage: DatasetView, needsStoring: true },
  { name: 'jobs', title: 'Jobs', Page: JobsView, ItemPage: JobView },
  { name: 'device', title: 'Device', Page: DeviceView },
];

const isOffered = ({ needsStoring }: View): boolean => !needsStoring || mayStore.value;

export function App(): VNode {
  const { view: name, item } = route.value;
  const view = VIEWS.find((each) => each.name === name) ?? VIEWS[0]!;
  const main = useRef<HTMLElement>(null);
  const hasMoved = useRef(false);
  const needsKey = isLocked.value || isChangingKey.value;
  const known = useLoad(
    async (signal) => (caller.value = await api().getCaller({ signal })),
    [],
    () => undefined,
  );

  useEffect(() => {
    document.title = [item, view.title, 'hitstream'].filter(Boolean).join(' · ');
    // As after following a link to another page, the keyboard and screen readers go on from the new content.
    if (hasMoved.current && !needsKey) main.current?.focus({ preventScroll: true });
    hasMoved.current = true;
    scrollTo(0, 0);
  }, [view, item, needsKey]);

  const page = view.ItemPage && item !== undefined ? <view.ItemPage key={item} id={item} /> : <view.Page />;
  return (
    <>
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Header current={view} />
      <main ref={main} tabIndex={-1}>
        {needsKey && <KeyPrompt />}
        {/* It is only hidden, so that a half-filled form waits for the new key. */}
        <div class="page" hidden={needsKey}>
          {[ruleSetForm, datasetForm, jobForm].map((form) => (
            <Activity key={form.view} of={form} />
          ))}
          {caller.value ? (
            isOffered(view) ? (
              page
            ) : (
              <Empty icon="key" title={`${view.title} need an admin key`} />
            )
          ) : (
            <Loaded from={known}>{() => null}</Loaded>
          )}
        </div>
      </main>
    </>
  );
}

function Header({ current }: { current: View }): VNode {
  const themeLabel = `Switch to the ${isDark.value ? 'light' : 'dark'} theme`;
  return (
    <header class="top row">
      <a class="brand bar" href={linkTo('scan')}>
        <img src="console/icon.svg" alt="" width={24} height={24} />
        hitstream
      </a>
      <nav aria-label="Views">
        {VIEWS.filter(isOffered).map((view) => (
          <a key={view.name} class="bar" href={linkTo(view.name)} aria-current={view === current ? 'page' : undefined}>
            {view.title}
          </a>
        ))}
      </nav>
      <div class="row tools">
        {apiKey.value !== undefined && !isLocked.value && (
          <>
            <button class="quiet" onClick={() => (isChangingKey.value = true)}>
              Change key
            </button>
            <button class="quiet" onClick={forgetKey}>
              Forget key
            </button>
          </>
        )}
        <a class="button quiet" href="docs" aria-label="API reference">
          API
        </a>
        <button class="quiet square" aria-label={themeLabel} title={themeLabel} onClick={toggleTheme}>
          <Icon name={isDark.value ? 'sun' : 'moon'} />
        </button>
      </div>
    </header>
  );
}

/** The reload also drops the results that the key gave access to. */
function forgetKey(): void {
  apiKey.value = undefined;
  location.reload();
}
