/**
 * Refuses a JSON request that was sent to an upload route, where it would pass for content and come back clean. It
 * follows the body's shape as the bytes pass, keeps none of them, and stops at the first that no request would have.
 */
import { ServiceError } from '../../src/base/errors.js';
import type { Limits } from '../../src/base/limits.js';
import type { UploadCheck } from '../../src/inputs/uploads/upload.js';
import { JobRequest } from '../schemas/jobs.js';
import { Input } from '../schemas/scans.js';

const REQUEST_FIELDS = Object.keys(JobRequest.properties);
const INPUT_FIELDS = Object.keys(Input.properties);
const SOURCES = INPUT_FIELDS.filter((field) => field !== 'name' && field !== 'where');
const LONGEST_FIELD = Math.max(...[...REQUEST_FIELDS, ...INPUT_FIELDS].map(({ length }) => length));
const [SPACE, QUOTE, COMMA, COLON, BACKSLASH] = [0x20, 0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const MARK = [0xef, 0xbb, 0xbf];
/** Depths. */
const [OUTSIDE, IN_REQUEST, IN_INPUTS, IN_INPUT] = [0, 1, 2, 3];

export class MisplacedRequestCheck implements UploadCheck {
  private state: 'before' | 'open' | 'request' | 'content' = 'before';
  private received = 0;
  private depth = OUTSIDE;
  private isInString = false;
  private isEscaped = false;
  /** What comes next in the request or an input. Deeper values are only passed over. */
  private expected: 'field' | 'value' | 'more' = 'field';
  /** The name of the field in hand, as far as it has come. */
  private field = '';
  private isInInputs = false;
  private inputs = 0;
  /** Of the input in hand. */
  private sources = 0;

  /** `route` is where such a request belongs, and `asContent` says how to have it taken as content all the same. */
  constructor(
    private readonly route: string,
    private readonly asContent: string,
    private readonly limits: Limits,
  ) {}

  /** Whether the body has begun as a request does. */
  get mayRefuse(): boolean {
    return this.state === 'open' || this.state === 'request';
  }

  add(chunk: Buffer): void {
    if ((this.received += chunk.length) > this.limits.maxJsonBody) this.state = 'content';
    for (let i = 0; i < chunk.length && this.state !== 'content'; i++) {
      const byte = chunk[i]!;
      if (!(this.isInString ? this.takeText(byte) : byte <= SPACE || this.take(byte))) this.state = 'content';
    }
  }

  end(): Error | undefined {
    if (this.state !== 'request') return undefined;
    const advice = `send it to ${this.route} as application/json. To upload it as content, ${this.asContent}`;
    return new ServiceError('invalid_request', `The body is a JSON request, but this route takes content: ${advice}.`);
  }

  /** This and the methods below return whether the body can still be a request. */
  private takeText(byte: number): boolean {
    if (byte === QUOTE && !this.isEscaped) this.isInString = false;
    this.isEscaped = byte === BACKSLASH && !this.isEscaped;
    if (this.expected !== 'field') return true;
    if (this.isInString) return (this.field += String.fromCharCode(byte)).length <= LONGEST_FIELD;
    this.expected = 'value';
    return (this.depth === IN_REQUEST ? REQUEST_FIELDS : INPUT_FIELDS).includes(this.field);
  }

  private take(byte: number): boolean {
    const { depth, isInInputs } = this;
    if (depth === OUTSIDE) return this.takeFirst(byte);
    if (this.expected === 'field' && byte !== QUOTE) return false;
    if (this.expected === 'field') this.field = '';
    else if (this.expected === 'value' && byte !== COLON && !this.beginValue(byte)) return false;

    if (byte === QUOTE) this.isInString = true;
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) return this.close();

    if (isInInputs && depth === IN_INPUTS) {
      if (byte === OPEN_OBJECT) [this.expected, this.sources] = ['field', 0];
      return byte === OPEN_OBJECT || byte === COMMA;
    }
    if (byte === COMMA && (depth === IN_REQUEST || (isInInputs && depth === IN_INPUT))) this.expected = 'field';
    return true;
  }

  private takeFirst(byte: number): boolean {
    if (this.state !== 'before') return false;
    if (byte !== OPEN_OBJECT) return MARK.includes(byte);
    [this.state, this.depth] = ['open', IN_REQUEST];
    return true;
  }

  private beginValue(byte: number): boolean {
    this.expected = 'more';
    if (this.depth === IN_INPUT) return !SOURCES.includes(this.field) || (byte === QUOTE && ++this.sources === 1);
    this.isInInputs = this.field === 'inputs';
    return !this.isInInputs || byte === OPEN_LIST;
  }

  private close(): boolean {
    const closed = this.depth--;
    if (closed === IN_REQUEST) {
      this.state = 'request';
      return this.inputs > 0;
    }
    if (!this.isInInputs || closed !== IN_INPUT) return true;
    this.inputs++;
    return this.sources === 1;
  }
}
