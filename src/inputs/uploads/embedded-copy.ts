/** An upload is scanned as it comes, and given up. From an archive in it on, a copy waits in the spool to be unpacked. */
import { PassThrough } from 'node:stream';
import { ArchiveWatch } from '../../formats/embedded.js';
import type { Content } from '../input.js';

export class EmbeddedCopy {
  /** Nothing if there is no archive, or no room for it. */
  content: Content | undefined;
  /** Whoever sets this closes the copy. Otherwise it goes with its upload. */
  isClaimed = false;
  private isClosed = false;
  private received = 0;
  private stream: PassThrough | undefined;
  private readonly watch = new ArchiveWatch();

  constructor(private readonly uploadOf: (stream: PassThrough) => Content) {}

  get isFound(): boolean {
    return this.watch.isFound;
  }

  /** Unless one is found, no archive begins before this. */
  get clearTo(): number {
    return this.received - this.watch.doubtfulBytes;
  }

  /** Without a chunk, the upload has ended. */
  add(chunk?: Buffer): void {
    this.received += chunk?.length ?? 0;
    if (this.isClosed) return;
    const bytes = this.watch.add(chunk);
    if (bytes) (this.stream ??= this.begin()).write(bytes);
    if (!chunk) this.stream?.end();
  }

  close(): void {
    this.isClosed = true;
    this.content?.close();
    this.content = undefined;
  }

  private begin(): PassThrough {
    const stream = new PassThrough();
    const content = (this.content = this.uploadOf(stream));
    content.onChange = () => {
      if (this.isClosed) return;
      try {
        if (content.error) throw content.error;
        content.hold(0, content.length);
      } catch {
        this.close();
      }
    };
    return stream;
  }
}
