import type { ComponentChildren, VNode } from 'preact';
import { boundTo, Check, Chips, Field } from '../ui/controls.js';
import type { Decoding, OptionsDraft } from './draft.js';

const DECODINGS: readonly (readonly [Decoding, string])[] = [
  ['archive', 'Archives and documents'],
  ['bom', 'UTF-16'],
  ['base64', 'Base64'],
  ['hex', 'Hex'],
  ['percent', 'Percent'],
  ['escape', 'Escapes'],
  ['wide', 'Wide text'],
  ['address', 'Spellings of addresses'],
  ['fullwidth', 'Full-width digits'],
];

export function OptionsPicker({ draft, children }: { draft: OptionsDraft; children?: ComponentChildren }): VNode {
  return (
    <details class="options">
      <summary>Options</summary>
      <div class="stack">
        <div class="field stack">
          <span>Look inside</span>
          <Check label="What the rule set looks inside by default" checked={draft.decodesByDefault} />
          {!draft.decodesByDefault.value && <Chips label="Look inside" chosen={draft.decode} options={DECODINGS} />}
        </div>
        <Field label="Most hits for each rule">
          <input
            type="number"
            min={0}
            max={Number.MAX_SAFE_INTEGER}
            placeholder="No limit"
            {...boundTo(draft.maxHitsPerRule)}
          />
        </Field>
        <Check label="Skip lines marked hitstream:allow or gitleaks:allow" checked={draft.inlineAllow} />
        {children}
      </div>
    </details>
  );
}
