/** Logs for a dataset that loses a tenth of its inputs in each round, from anywhere in it, and gains as many. */

export const ROLLING_RULE = { id: 'token', regex: 'tok_[0-9a-f]{8}' };
export const FORM_TYPE = 'multipart/form-data; boundary=next-input';

const LINE = '203.0.113.7 - - [01/May/2026:08:00:00 +0000] "GET /index.html HTTP/1.1" 200 5120\n';

export class RollingWindow {
  /** Each name begins with the round in which it goes, so that one prefix removes a round's. */
  private readonly names: string[] = [];
  private readonly filler: Buffer;
  readonly step: number;

  constructor(
    readonly inputs: number,
    readonly inputBytes: number,
    readonly rounds: number,
  ) {
    this.step = inputs / 10;
    this.filler = Buffer.alloc(inputBytes, LINE);
    const live = Array.from({ length: inputs }, (_, i) => i);
    for (let round = 1, seed = 1; round <= rounds; round++) {
      for (let i = 0; i < this.step; i++) {
        seed = (seed * 48_271) % (2 ** 31 - 1);
        const [gone] = live.splice(seed % live.length, 1);
        this.names[gone!] = `${round}/${gone!}.log`;
      }
      live.push(...this.addedIn(round));
    }
    for (const input of live) this.names[input] = `kept/${input}.log`;
  }

  /** Round 0 fills the dataset. */
  addedIn(round: number): number[] {
    const [first, length] = round === 0 ? [0, this.inputs] : [this.inputs + (round - 1) * this.step, this.step];
    return Array.from({ length }, (_, i) => first + i);
  }

  /** Those that are left after the last round. */
  get kept(): number[] {
    return this.names.flatMap((name, input) => (name.startsWith('kept/') ? input : []));
  }

  /** A form of `FORM_TYPE`. Each input has one hit, which is its own. */
  formOf(inputs: readonly number[]): Buffer {
    const parts = inputs.flatMap((input) => {
      const header = `--next-input\r\nContent-Disposition: form-data; name="file"; filename="${this.names[input]!}"\r\n\r\n`;
      const token = `\ntok_${input.toString(16).padStart(8, '0')}`;
      return [Buffer.from(header), this.filler.subarray(token.length), Buffer.from(`${token}\r\n`)];
    });
    return Buffer.concat([...parts, Buffer.from('--next-input--\r\n')]);
  }
}
