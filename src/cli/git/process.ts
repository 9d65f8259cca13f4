/** Runs git and reads its output as it comes. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { gitProgram } from './program.js';

export class GitProcess {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly chunks: AsyncIterator<Buffer>;
  /** What went wrong, if anything did, once it has ended. */
  private readonly fault: Promise<string | undefined>;
  private unread: Buffer = Buffer.alloc(0);

  constructor(folder: string, args: readonly string[]) {
    // This variable would win over `--unified`.
    const env = { ...process.env, GIT_DIFF_OPTS: undefined };
    const child = (this.child = spawn(gitProgram(), ['--no-replace-objects', ...args], { cwd: folder, env }));
    // If it ends without reading, its status says why.
    child.stdin.on('error', () => undefined);
    this.chunks = child.stdout[Symbol.asyncIterator]();
    this.fault = Promise.all([once(child, 'exit'), text(child.stderr)]).then(
      ([[status], message]) =>
        status === 0
          ? undefined
          : `git ${args.find((arg) => /^[a-z-]{3,}$/.test(arg))!} failed: ${message.trim().replaceAll('\n', ' ')}`,
      (error: unknown) => `git cannot be run: ${(error as Error).message}`,
    );
  }

  static async output(folder: string, args: readonly string[], input = ''): Promise<string[]> {
    const git = new GitProcess(folder, args).send(input, true);
    const lines: string[] = [];
    for (let line; (line = await git.readUntil('\n')) !== undefined;) lines.push(line);
    return lines;
  }

  send(input: string, isLast = false): this {
    this.child.stdin.write(input);
    if (isLast) this.child.stdin.end();
    return this;
  }

  /** At most `most` bytes. Gives nothing at the end, and throws there if git has failed. */
  async read(most = Infinity): Promise<Buffer | undefined> {
    if (this.unread.length === 0) {
      const next = await this.chunks.next();
      if (next.done) {
        const fault = await this.fault;
        if (fault) throw new Error(fault);
        return undefined;
      }
      this.unread = next.value;
    }
    const bytes = this.unread.subarray(0, most);
    this.unread = this.unread.subarray(bytes.length);
    return bytes;
  }

  /** The text before the next `delimiter`, or its first `most` bytes. */
  async readUntil(delimiter: '\n' | '\0', most = Infinity): Promise<string | undefined> {
    const chunks: Buffer[] = [];
    let room = most;
    for (let bytes; (bytes = await this.read());) {
      const at = bytes.indexOf(delimiter);
      const chunk = bytes.subarray(0, Math.min(room, at < 0 ? Infinity : at));
      if (chunk.length > 0) chunks.push(chunk);
      room -= chunk.length;
      if (at < 0) continue;
      this.unread = bytes.subarray(at + 1);
      return Buffer.concat(chunks).toString();
    }
    return undefined;
  }

  close(): void {
    this.child.kill();
    this.child.stdout.destroy();
  }
}
