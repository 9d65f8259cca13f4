import { useSignal } from '@preact/signals';
import type { RenderableProps, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { dateTime, size, visible } from '../format.js';
import { ErrorNotice } from '../ui/feedback.js';
import { Icon } from '../ui/icon.js';

type OnFiles = (files: File[]) => void;

/** Takes what is dropped anywhere on the page, where a near miss would make the browser leave for the file. */
export function PageDrop({ onFiles }: { onFiles: OnFiles }): VNode {
  const isOver = useSignal(false);
  const failure = useSignal<unknown>(undefined);
  useEffect(() => {
    const listening = new AbortController();
    const on = (type: 'dragover' | 'dragleave' | 'drop', act: (data: DataTransfer) => void): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        isOver.value = type === 'dragover';
        act(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    on('dragover', (data) => (data.dropEffect = 'copy'));
    on('dragleave', () => undefined);
    on('drop', (data) => {
      failure.value = undefined;
      filesIn(data)
        .then(onFiles)
        .catch((error: unknown) => (failure.value = error));
    });
    addEventListener('input', () => (failure.value = undefined), { signal: listening.signal });
    return () => listening.abort();
  }, [onFiles]);
  return (
    <>
      {isOver.value && (
        <div class="drop-veil bar">
          <Icon name="upload" /> Drop to add
        </div>
      )}
      <ErrorNotice error={failure.value} />
    </>
  );
}

export function FileChooser({ onFiles, isSingle = false }: { onFiles: OnFiles; isSingle?: boolean }): VNode {
  return (
    <label class="chooser bar muted">
      <input
        type="file"
        multiple={!isSingle}
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          // Otherwise the same file could not be chosen again after an edit.
          currentTarget.value = '';
        }}
      />
      <Icon name="upload" />
      <span>
        {isSingle ? 'Drop a file or a folder of YAML rules, or ' : 'Drop files or folders, or '}
        <u>browse</u>
      </span>
    </label>
  );
}

/** One with a `suffix` has a namesake, from which its time helps to tell it. */
export function FileRow({
  file,
  suffix,
  children,
}: RenderableProps<{ file: File; suffix?: string | undefined }>): VNode {
  return (
    <div class="file bar">
      <span class="clip">
        {visible(file.name)}
        {suffix}
      </span>
      {suffix && <span class="muted clip">{dateTime(file.lastModified)}</span>}
      <span class="muted">{size(file.size)}</span>
      {children}
    </div>
  );
}

async function filesIn({ items }: DataTransfer): Promise<File[]> {
  // The items are gone once the event is over, so all are taken before the first wait.
  const found = [...items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesBelow(entry) : (item.getAsFile() ?? []);
  });
  return (await Promise.all(found)).flat();
}

/** Each is named by its path. */
async function filesBelow(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1), { lastModified: file.lastModified })];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const groups: File[][] = [];
  for (;;) {
    const children = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (children.length === 0) return groups.flat();
    groups.push(...(await Promise.all(children.map(filesBelow))));
  }
}
