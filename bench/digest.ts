/** Sums up the hits of an NDJSON stream, in any order, without parsing them: there may be millions. */

const HIT = Buffer.from(',"type":"hit",');
const INPUT_INDEX = Buffer.from(',"inputIndex":');
const [LINE_FEED, COMMA] = [0x0a, 0x2c];

export class Digest {
  count = 0;
  private sum = 0;

  /** Of every field but `seq` and `inputIndex`: a dataset is one input of the request, whatever it holds. */
  addLines(lines: Buffer): void {
    const view = new DataView(lines.buffer, lines.byteOffset, lines.length);
    for (let at = lines.indexOf(HIT); at >= 0; this.count++) {
      const gap = lines.indexOf(INPUT_INDEX, at);
      const feed = lines.indexOf(LINE_FEED, gap);
      const end = feed < 0 ? lines.length : feed;
      const hash = mix(view, lines.indexOf(COMMA, gap + 1), end, mix(view, at, gap, 1));
      this.sum = (this.sum + hash) | 0;
      at = lines.indexOf(HIT, end);
    }
  }

  add({ count, sum }: Digest): void {
    this.count += count;
    this.sum = (this.sum + sum) | 0;
  }

  mustEqual(expected: Digest): void {
    if (this.count !== expected.count || this.sum !== expected.sum)
      throw new Error(`the hits (${this.count}) are not the CPU backend's (${expected.count})`);
  }
}

function mix(view: DataView, start: number, end: number, seed: number): number {
  let [hash, at] = [seed, start];
  for (; at + 4 <= end; at += 4) hash = stir(hash ^ view.getInt32(at, true));
  for (; at < end; at++) hash = stir(hash ^ view.getUint8(at));
  return hash;
}

function stir(word: number): number {
  const product = Math.imul(word, 0x9e3779b1);
  return product ^ (product >>> 15);
}
