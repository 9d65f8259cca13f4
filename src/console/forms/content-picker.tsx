import type { VNode } from 'preact';
import { useCallback, useEffect, useMemo } from 'preact/hooks';
import { api, isAdmin, mayStore } from '../api.js';
import { counted, size } from '../format.js';
import { MarkedEditor } from '../highlight/marked.js';
import type { Segment } from '../highlight/segments.js';
import { suffixesOf } from '../namesakes.js';
import { linkTo } from '../route.js';
import { boundTo, Segmented, Select } from '../ui/controls.js';
import { Loaded, Message, ShortList } from '../ui/feedback.js';
import { Icon } from '../ui/icon.js';
import { Heading } from '../ui/layout.js';
import { useLoad } from '../ui/requests.js';
import type { ContentDraft, ContentKind } from './draft.js';
import { FileChooser, FileRow, PageDrop } from './file-drop.js';
import { sizeOf } from './request.js';
import { SelectionPicker } from './selection-picker.js';

const LABELS: Record<ContentKind, string> = { text: 'Text', files: 'Files', paths: 'Paths', dataset: 'Dataset' };
/** A text area with more than this makes the page slow, so a longer paste is not shown. */
const MAX_PASTED_CHARS = 100_000;
const isOffered = (kind: ContentKind): boolean =>
  (kind === 'dataset' ? mayStore : isAdmin).value || kind === 'text' || kind === 'files';

interface Props {
  draft: ContentDraft;
  kinds: readonly ContentKind[];
  /** The text, cut at its hits. */
  segments?: readonly Segment[] | undefined;
  current?: unknown;
}

export function ContentPicker({ draft, kinds, segments, current }: Props): VNode {
  const addFiles = useCallback((files: File[]) => void draft.addFiles(files), [draft]);
  const offered = kinds.filter(isOffered);
  useEffect(() => {
    if (!isOffered(draft.kind.value)) draft.kind.value = offered[0]!;
  }, [isAdmin.value, mayStore.value]);
  const onPaste = (event: ClipboardEvent): void => {
    const pasted = event.clipboardData?.getData('text/plain') ?? '';
    if (pasted.length <= MAX_PASTED_CHARS) return;
    event.preventDefault();
    draft.longPaste.value = new File([pasted], 'pasted.txt');
  };
  const [kind, longPaste] = [draft.kind.value, draft.longPaste.value];
  return (
    <div class="stack">
      <Heading title="Content">
        {offered.length > 1 && (
          <Segmented
            label="Content"
            value={draft.kind}
            options={new Map(offered.map((each) => [each, LABELS[each]]))}
          />
        )}
      </Heading>
      <PageDrop onFiles={addFiles} />
      {kind === 'text' && longPaste && (
        <div class="stack tight">
          <FileRow file={longPaste}>
            <button type="button" class="quiet small" onClick={() => (draft.longPaste.value = undefined)}>
              Remove
            </button>
          </FileRow>
          <p class="hint">What you pasted is too long to show. It is scanned by itself.</p>
        </div>
      )}
      {kind === 'text' && !longPaste && (
        <MarkedEditor
          label="Text to scan"
          placeholder="Paste text here, or drop files anywhere."
          text={draft.text}
          segments={segments}
          current={current}
          onPaste={onPaste}
        />
      )}
      {kind === 'text' && !longPaste && draft.text.value.includes('\r') && (
        <p class="hint">The text keeps the carriage returns (CR) that it was pasted with.</p>
      )}
      {kind === 'files' && <FileChooser onFiles={addFiles} />}
      {kind === 'files' && draft.files.value.length > 0 && <ChosenFiles draft={draft} />}
      {kind === 'paths' && <Paths draft={draft} />}
      {kind === 'dataset' && <DatasetChoice draft={draft} />}
    </div>
  );
}

function ChosenFiles({ draft }: { draft: ContentDraft }): VNode {
  const { files } = draft;
  const suffixes = useMemo(() => suffixesOf(files.value.map(({ name }) => name)), [files.value]);
  return (
    <div class="stack tight">
      <ShortList label="Chosen files" items={files.value}>
        {(file, index) => (
          <FileRow file={file} suffix={suffixes[index]}>
            {' '}
            <button
              type="button"
              class="quiet square small"
              aria-label={`Remove ${file.name}${suffixes[index]!}`}
              onClick={() => draft.removeFile(file)}
            >
              <Icon name="close" />
            </button>
          </FileRow>
        )}
      </ShortList>
      <div class="row spread">
        <span class="hint" role="status">
          {counted(files.value.length, 'file')}, {size(sizeOf(files.value))}
        </span>
        <button type="button" class="quiet small" onClick={() => (files.value = [])}>
          Remove all
        </button>
      </div>
    </div>
  );
}

function Paths({ draft: { paths } }: { draft: ContentDraft }): VNode {
  return (
    <div class="stack tight">
      <textarea
        aria-label="Paths on the server"
        rows={4}
        spellcheck={false}
        placeholder={'exports/2026\ns3://bucket/prefix/'}
        {...boundTo(paths)}
      />
      <p class="hint">
        <Message text="One a line: a file or folder under one of the server's `--root` folders, or an S3 key or prefix." />
      </p>
    </div>
  );
}

function DatasetChoice({ draft }: { draft: ContentDraft }): VNode {
  const list = useLoad((signal) => api().listDatasets({ signal }));
  const options = new Map([['', 'Pick a dataset']]);
  for (const { name, bytes } of list.data?.datasets ?? []) options.set(name, `${name} (${size(bytes)})`);
  return (
    <Loaded from={list}>
      {({ datasets }) =>
        datasets.length === 0 ? (
          <p class="muted">
            There are none yet. <a href={linkTo('datasets')}>Create a dataset</a>.
          </p>
        ) : (
          <>
            <Select label="Dataset to scan" value={draft.dataset} options={options} />
            <SelectionPicker draft={draft} />
          </>
        )
      }
    </Loaded>
  );
}
