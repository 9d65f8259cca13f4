import type { Signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { asShown, edited, segmentsAsShown, spliced } from './line-ends.js';
import type { Segment } from './segments.js';

export function Marked({ segments }: { segments: readonly Segment[] }): VNode {
  return (
    <>
      {segments.map(({ text, depths: { hit, current, error } }) => {
        if (hit + current + error === 0) return text;
        const kinds = [hit + current > 1 && 'overlap', current > 0 && 'current', error > 0 && 'error'];
        return <mark class={kinds.filter(Boolean).join(' ')}>{text}</mark>;
      })}
    </>
  );
}

/** Brings the current mark into sight within its own box, and leaves the page where it is. */
export function scrollToCurrent(box: HTMLElement | null): void {
  const mark = box?.querySelector('mark.current')?.getBoundingClientRect();
  if (!box || !mark) return;
  const { top, bottom, height } = box.getBoundingClientRect();
  if (mark.top < top || mark.bottom > bottom) box.scrollTop += mark.top - top - height / 3;
}

interface EditorProps {
  label: string;
  placeholder: string;
  text: Signal<string>;
  /** They must spell `text`. */
  segments?: readonly Segment[] | undefined;
  /** When it changes, the current mark is brought into sight. */
  current?: unknown;
  /** Enter submits the form. */
  isOneLine?: boolean;
  errorId?: string | undefined;
  onPaste?: (event: ClipboardEvent) => void;
}

/** A text area over a copy of its text, which has the marks and sets the height. So the two scroll as one. */
export function MarkedEditor(props: EditorProps): VNode {
  const { label, placeholder, text, segments, current, isOneLine, errorId, onPaste } = props;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => scrollToCurrent(box.current), [current]);
  const paste = (event: ClipboardEvent & { currentTarget: HTMLTextAreaElement }): void => {
    onPaste?.(event);
    const pasted = event.clipboardData?.getData('text/plain') ?? '';
    if (event.defaultPrevented || !(pasted + text.value).includes('\r')) return;
    event.preventDefault();
    const { selectionStart, selectionEnd } = event.currentTarget;
    event.currentTarget.setRangeText(asShown(pasted), selectionStart, selectionEnd, 'end');
    text.value = spliced(text.value, selectionStart, selectionEnd, pasted);
  };
  const shown = asShown(text.value);
  return (
    <div ref={box} class={isOneLine ? 'editor' : 'editor tall'}>
      <div class="layers">
        <div aria-hidden="true">
          {segments ? <Marked segments={segmentsAsShown(segments)} /> : shown}
          {'\n'}
        </div>
        <textarea
          aria-label={label}
          aria-invalid={errorId !== undefined}
          aria-describedby={errorId}
          placeholder={placeholder}
          rows={1}
          spellcheck={false}
          autocomplete="off"
          autocapitalize="off"
          value={shown}
          onInput={({ currentTarget }) => (text.value = edited(text.value, currentTarget.value))}
          onPaste={paste}
          onKeyDown={(event) => {
            if (!isOneLine || event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
      </div>
    </div>
  );
}
