/** Rich Text Format. Tables of fonts, pictures, field codes and the like are left where they are. */
import type { DocumentReader } from './reading.js';
import { Lines, spacing } from './xml.js';

/** Groups that hold no text of the document. */
const ASIDES = new Set(['*', 'fonttbl', 'colortbl', 'stylesheet', 'info', 'pict', 'fldinst', 'deleted']);
const BREAKS = new Set(['par', 'line', 'row', 'sect', 'page', 'footnote', '\n', '\r']);
const CHARACTERS = new Map(
  Object.entries({ tab: '\t', cell: '\t', endash: '–', emdash: '—', '~': ' ', _: '-', '\\': '\\', '{': '{', '}': '}' }),
);
const WESTERN = new TextDecoder('windows-1252');

export const read: DocumentReader = (sources, reading) => {
  const text = sources.get('')!.toString('latin1');
  const lines = new Lines('', reading);
  // A control word with its number, a byte, a control symbol, a brace, or text.
  const tokens = /\\([a-z]+)(-?\d+)? ?|\\'([\da-f]{2})|\\([^])|[{}]|([^\\{}\r\n]+)/gi;
  /** `fallback` is how many characters follow a `\u`, for readers that lack it. */
  let group = { isAside: false, fallback: 1 };
  const outer: (typeof group)[] = [];
  let toDrop = 0;
  for (let token; (token = tokens.exec(text));) {
    const { 0: all, 1: word, 2: number, 3: byte, 4: symbol, 5: plain } = token;
    const name = word ?? symbol ?? '';
    const dropped = Math.min(toDrop, plain?.length ?? Number(byte !== undefined));
    toDrop = dropped > 0 ? toDrop - dropped : 0;
    if (all === '{') outer.push(group);
    else if (all === '}') group = outer.pop() ?? group;
    else if (name === 'bin') tokens.lastIndex += Math.max(0, Number(number ?? 0));
    else if (name === 'objdata') reading.skip('unsupported', 'It has an embedded object, which was not opened.');
    else if (name === 'uc') group = { ...group, fallback: Number(number ?? 1) };
    else if (ASIDES.has(name)) group = { ...group, isAside: true };
    else if (group.isAside) continue;
    else if (plain)
      lines.add({
        text: Buffer.from(plain.slice(dropped), 'latin1').toString(),
        start: token.index,
        end: tokens.lastIndex,
      });
    else if (byte && dropped === 0) lines.add(spacing(WESTERN.decode(Buffer.from(byte, 'hex'))));
    else if (BREAKS.has(name)) lines.endParagraph();
    else if (CHARACTERS.has(name)) lines.add(spacing(CHARACTERS.get(name)!));
    else if (name === 'u') {
      lines.add(spacing(String.fromCharCode(Number(number))));
      toDrop = group.fallback;
    }
  }
  lines.endParagraph();
  reading.endText('document');
};
