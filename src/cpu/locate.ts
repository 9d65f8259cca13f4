/** The locate stage: line feeds and characters per segment. Shader twin: `locate.wgsl`. */
import { isInsideChar } from '../regex/utf8.js';

export function locate(text: Uint8Array, segmentBytes: number): Uint32Array {
  const words = new Int32Array(text.buffer, text.byteOffset, text.length / 4);
  const segments = new Uint32Array(text.length / segmentBytes);
  const segmentWords = segmentBytes / 4;
  for (let segment = 0; segment < segments.length; segment++) {
    let lines = 0;
    let highBits = 0;
    for (let i = segment * segmentWords, end = i + segmentWords; i < end; i++) {
      const word = words[i]!;
      const zeroed = word ^ 0x0a0a0a0a;
      // A 1 in each byte that was a line feed; the multiplication adds them up in the top byte.
      const feeds = (~(((zeroed & 0x7f7f7f7f) + 0x7f7f7f7f) | 0 | zeroed) >>> 7) & 0x01010101;
      lines += Math.imul(feeds, 0x01010101) >>> 24;
      highBits |= word;
    }
    const isAscii = (highBits & 0x80808080) === 0;
    let columns = lines === 0 && isAscii ? segmentBytes : 0;
    if (columns === 0) {
      const start = segment * segmentBytes;
      for (let at = start + segmentBytes - 1; at >= start && text[at] !== 0x0a; at--) {
        if (isAscii || !isInsideChar(text, at, 0, text.length)) columns++;
      }
    }
    segments[segment] = (lines << 16) | columns;
  }
  return segments;
}
