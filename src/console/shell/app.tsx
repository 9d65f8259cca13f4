import type { ComponentType, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { apiKey, isLocked } from '../api.js';
import { linkTo, route, type ViewName } from '../route.js';
import { isDark, toggleTheme } from '../theme.js';
import { Icon } from '../ui/icon.js';
import { DatasetView } from '../views/datasets/dataset.js';
import { DatasetsView } from '../views/datasets/list.js';
import { DeviceView } from '../views/device/device.js';
import { JobView } from '../views/jobs/job.js';
import { JobsView } from '../views/jobs/list.js';
import { RuleSetsView } from '../views/rule-sets/list.js';
import { RuleSetView } from '../views/rule-sets/rule-set.js';
import { ScanView } from '../views/scan/scan.js';
import { KeyPrompt } from './key-prompt.js';

interface View {
  readonly name: ViewName;
  readonly title: string;
  readonly Page: ComponentType;
  readonly ItemPage?: ComponentType<{ id: string }>;
}

const VIEWS: readonly View[] = [
  { name: 'scan', title: 'Scan', Page: ScanView },
  { name: 'rulesets', title: 'Rule sets', Page: RuleSetsView, ItemPage: RuleSetView },
  { name: 'datasets', title: 'Datasets', Page: DatasetsView, ItemPage: DatasetView },
  { name: 'jobs', title: 'Jobs', Page: JobsView, ItemPage: JobView },
  { name: 'device', title: 'Device', Page: DeviceView },
];

export function App(): VNode {
  const { view: name, item } = route.value;
  const view = VIEWS.find((each) => each.name === name) ?? VIEWS[0]!;
  const main = useRef<HTMLElement>(null);
  const hasMoved = useRef(false);

  useEffect(() => {
    document.title = [item, view.title, 'hitstream'].filter(Boolean).join(' · ');
    // As after following a link to another page, the keyboard and screen readers go on from the new content.
    if (hasMoved.current && !isLocked.value) main.current?.focus({ preventScroll: true });
    hasMoved.current = true;
    scrollTo(0, 0);
  }, [view, item, isLocked.value]);

  const page = view.ItemPage && item !== undefined ? <view.ItemPage key={item} id={item} /> : <view.Page />;
  return (
    <>
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Header current={view} />
      <main ref={main} tabIndex={-1}>
        {isLocked.value ? <KeyPrompt /> : page}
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
        {VIEWS.map((view) => (
          <a key={view.name} class="bar" href={linkTo(view.name)} aria-current={view === current ? 'page' : undefined}>
            {view.title}
          </a>
        ))}
      </nav>
      <div class="row tools">
        {apiKey.value !== undefined && !isLocked.value && (
          <button class="quiet" onClick={forgetKey}>
            Forget key
          </button>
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
