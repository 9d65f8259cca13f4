/** Writes hits, skips and the summary to standard output and to the `--output` file, each in its format. */
import { extname } from 'node:path';
import type { Hit } from '../../protocol/hit.js';
import type { MediaType } from '../../protocol/render.js';
import type { Summary } from '../../protocol/summary.js';
import { Output } from '../../render/output.js';
import { describeLeftOut, type NotesOf } from '../../render/sarif.js';
import type { ReportFormat, ScanFlags } from '../scan/flags.js';
import type { ReportEvent } from '../scan/workload.js';
import { escapeInJson, notify, paintFor, unpainted, type Paint } from '../terminal.js';
import { reasonOf } from '../user-files.js';
import { SecretGroups } from './groups.js';
import { OutputFile } from './output-file.js';
import type { Progress } from './progress.js';
import { describeSkip, textFormat, type Format } from './text.js';

const MEDIA_TYPE_OF: Record<Exclude<ReportFormat, 'text'>, MediaType> = {
  json: 'application/json',
  ndjson: 'application/x-ndjson',
  sarif: 'application/sarif+json',
};
const FORMAT_OF_EXTENSION: Record<string, ReportFormat> = {
  '.txt': 'text',
  '.ndjson': 'ndjson',
  '.jsonl': 'ndjson',
  '.sarif': 'sarif',
};

export function reportFormatOf({ format, output }: ScanFlags): ReportFormat {
  if (format || output === undefined) return format ?? 'text';
  return FORMAT_OF_EXTENSION[extname(output.toLowerCase().replace(/\.json$/, ''))] ?? 'json';
}

function machineFormat(mediaType: MediaType, notesOf: NotesOf): Format {
  const output = new Output(mediaType, undefined, notesOf);
  return {
    event(event) {
      if (event.type === 'hits') output.hits(event.hits);
      else if (event.type === 'skip') output.skip(event.skip);
      else output.telemetry(event.batch);
      return output.take().toString();
    },
    summary(summary) {
      const text = output.summary(summary).take().toString();
      if (output.sarif?.leftOut) notify('warning', describeLeftOut(output.sarif.leftOut));
      return text;
    },
  };
}

/** The command asks for these only to compare hits. */
function withoutSecret(hit: Hit): Hit {
  return (hit.secretText ?? hit.hiddenHashes) === undefined
    ? hit
    : Object.assign(hit, { secretText: undefined, hiddenHashes: undefined });
}

/** Standard output was closed, as by `| head`. */
export class ReaderLeft extends Error {
  override name = 'ReaderLeft';
}

export class Report {
  private readonly printed: Format;
  private readonly printsText: boolean;
  private readonly saved: { format: Format; file: OutputFile } | undefined;
  private readonly groups: SecretGroups | undefined;
  private hasReader = true;

  constructor(
    flags: ScanFlags,
    notesOf: NotesOf,
    private readonly progress: Progress,
  ) {
    const { output, countOnly = false, reveal = false, groupBy } = flags;
    this.groups = groupBy && new SecretGroups();
    const formatOf = (name: ReportFormat, paint: Paint): Format =>
      name === 'text'
        ? textFormat(paint, countOnly, groupBy !== undefined)
        : machineFormat(MEDIA_TYPE_OF[name], notesOf);
    const name = reportFormatOf(flags);
    this.printsText = output !== undefined || name === 'text';
    this.printed = formatOf(this.printsText ? 'text' : name, paintFor(process.stdout));
    if (output !== undefined) this.saved = { format: formatOf(name, unpainted), file: new OutputFile(output, reveal) };
  }

  async add(event: ReportEvent): Promise<void> {
    if (this.groups && event.type === 'hits') this.groups.add(event.hits);
    else await this.write(event);
  }

  private async write(event: ReportEvent): Promise<void> {
    if (event.type === 'hits') event = { ...event, hits: event.hits.map(withoutSecret) };
    if (event.type === 'skip' && !this.printsText) notify('warning', describeSkip(event.skip));
    this.saved?.file.write(this.saved.format.event(event));
    await this.print(this.printed.event(event));
  }

  /** Writes the hits that wait to be grouped. */
  async flush(): Promise<void> {
    for (const hits of this.groups?.take() ?? []) await this.write({ type: 'hits', hits });
  }

  async finish(summary: Summary): Promise<void> {
    await this.flush();
    this.saved?.file.write(this.saved.format.summary(summary));
    this.saved?.file.publish();
    await this.print(this.printed.summary(summary));
  }

  close(): void {
    this.saved?.file.close();
  }

  private async print(text: string): Promise<void> {
    if (text === '' || !this.hasReader) return;
    if (process.stdout.isTTY) this.progress.erase();
    // JSON and SARIF have no line ends, so the progress bar would be drawn over them.
    if (process.stdout.isTTY && !text.endsWith('\n')) this.progress.stop();
    const safe = this.printsText ? text : escapeInJson(text);
    const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
      process.stdout.write(safe, resolve),
    );
    if (!error) return;
    if (error.code !== 'EPIPE') throw new Error(`The report cannot be written: ${reasonOf(error)}`);
    this.hasReader = false;
    if (!this.saved) throw new ReaderLeft();
  }
}
