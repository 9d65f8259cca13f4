/** Refuses a JSON request that was sent to an upload route, where it would pass for content and come back clean. */
import { ServiceError } from '../../src/base/errors.js';
import { MiB, type Limits } from '../../src/base/limits.js';
import type { UploadCheck } from '../../src/inputs/uploads/upload.js';
import { JobRequest } from '../schemas/jobs.js';
import { Input } from '../schemas/scans.js';
import { checkShape } from './json/shape.js';

const REQUEST_FIELDS = Object.keys(JobRequest.properties);
const INPUT_FIELDS = Object.keys(Input.properties);
const OPENINGS = REQUEST_FIELDS.map((field) => `{"${field}":`);
const LONGEST_OPENING = Math.max(...OPENINGS.map(({ length }) => length));
/** Longer than any field's name. */
const KEPT_OF_STRING = 16;
const MAX_OUTLINE = 4 * MiB;
/** The outline is parsed on the HTTP thread. */
const MAX_VALUES = 300_000;
const [SPACE, QUOTE, BACKSLASH] = [0x20, 0x22, 0x5c];
const MARK = [0xef, 0xbb, 0xbf];

export class MisplacedRequestCheck implements UploadCheck {
  /** The body without white space and with its strings cut short, so that it takes little memory. Nothing once it is no request. */
  private outline: Buffer | undefined = Buffer.allocUnsafe(64);
  private length = 0;
  private received = 0;
  /** How many bytes of the string in hand have passed, or -1 between strings. */
  private inString = -1;
  private isEscaped = false;

  /** `route` is where such a request belongs. */
  constructor(
    private readonly route: string,
    private readonly limits: Limits,
  ) {}

  add(chunk: Buffer): void {
    for (let i = 0; i < chunk.length && this.outline; i++) {
      const byte = chunk[i]!;
      if (this.received++ > this.limits.maxJsonBody) {
        this.outline = undefined;
      } else if (this.inString < 0) {
        if (byte === QUOTE) this.inString = 0;
        if (byte > SPACE && (this.length > 0 || !MARK.includes(byte))) this.keep(byte);
      } else if (this.isEscaped || byte === BACKSLASH) {
        this.isEscaped = !this.isEscaped;
      } else if (byte === QUOTE) {
        this.inString = -1;
        this.keep(byte);
      } else if (this.inString++ < KEPT_OF_STRING) {
        this.keep(byte);
      }
    }
  }

  end(): Error | undefined {
    if (!this.outline || !isRequest(this.outline.subarray(0, this.length), this.limits)) return undefined;
    const advice = `send it to ${this.route} as application/json. To upload it as content, put it in a form`;
    return new ServiceError('invalid_request', `The body is a JSON request, but this route takes content: ${advice}.`);
  }

  private keep(byte: number): void {
    let outline = this.outline!;
    if (this.length === outline.length) outline = Buffer.concat([outline], 2 * outline.length);
    outline[this.length++] = byte;
    const head = this.length <= LONGEST_OPENING && outline.toString('latin1', 0, this.length);
    const mayBeRequest = !head || OPENINGS.some((opening) => opening.startsWith(head) || head.startsWith(opening));
    this.outline = mayBeRequest && this.length < MAX_OUTLINE ? outline : undefined;
  }
}

function isRequest(json: Buffer, limits: Limits): boolean {
  let body: { inputs?: unknown };
  try {
    checkShape(json, { ...limits, maxInputs: Infinity, maxJsonValues: MAX_VALUES });
    body = JSON.parse(json.toString('latin1')) as typeof body;
  } catch {
    return false;
  }
  const { inputs } = body;
  return hasOnly(body, REQUEST_FIELDS) && Array.isArray(inputs) && inputs.length > 0 && inputs.every(isInput);
}

function isInput(input: unknown): boolean {
  if (typeof input !== 'object' || !input || !hasOnly(input, INPUT_FIELDS)) return false;
  const sources = Object.entries(input).filter(([field]) => field !== 'name');
  return sources.length === 1 && typeof sources[0]![1] === 'string';
}

function hasOnly(value: object, fields: readonly string[]): boolean {
  return Object.keys(value).every((field) => fields.includes(field));
}
