import { isTeamsError, TeamsError, TeamsWarning } from '../errors.js';
import type { FileContext } from '../files/file-context.js';
import { parseJson } from '../files/json/json-file.js';
import { headerSchema, lineSchema, type HistoryHeader, type HistoryLine } from './log/history-lines.js';

const CHUNK_BYTES = 256 * 1024;
const LINE_END = 0x0a;

/** Reads a log a piece at a time. It can go on later from where it stopped. */
export class LogReader {
  /** Where the first line that has not been read starts. */
  offset = 0;

  constructor(
    private readonly files: Pick<FileContext, 'storage' | 'limits' | 'warnOnce'>,
    readonly path: string,
  ) {}

  /** Reads the first line, so it is called first. It gives `undefined` if the log is gone. */
  async header(): Promise<HistoryHeader | undefined> {
    const { path } = this;
    for await (const { bytes } of this.split()) {
      const { data } = headerSchema.safeParse(parseJson(path, bytes));
      if (data?.v === 1) return data;
      if (!data) break;
      const message = `${path} is a history of version ${data.v}, which this version of agent-teams-sdk cannot read.`;
      throw new TeamsError('CORRUPT_FILE', message, { path, hint: 'Upgrade the package.' });
    }
    if (!(await this.files.storage.stat(path))) return undefined;
    throw new TeamsError('CORRUPT_FILE', `${path} does not start as a history does.`, { path, hint: 'Move it away.' });
  }

  async *lines(): AsyncGenerator<{ line: HistoryLine; offset: number }> {
    for await (const { bytes, offset } of this.split()) {
      const line = this.parse(bytes);
      if (line) yield { line, offset };
      else this.warnOfSkipped(offset);
    }
  }

  private parse(bytes: Buffer): HistoryLine | undefined {
    try {
      return lineSchema.safeParse(parseJson(this.path, bytes)).data;
    } catch (error) {
      if (isTeamsError(error, 'CORRUPT_FILE', 'TOO_LARGE')) return undefined;
      throw error;
    }
  }

  private warnOfSkipped(offset: number): void {
    const message = `Skipped the line at byte ${offset} of ${this.path}: it is torn, damaged or too large.`;
    this.files.warnOnce(new TeamsWarning('FILE_SKIPPED', message, { path: this.path }));
  }

  /** The lines that are not empty. A last line that is not whole may still be being written, and is left for later. */
  private async *split(): AsyncGenerator<{ bytes: Buffer; offset: number }> {
    const { storage, limits } = this.files;
    const longest = limits.fileBytes + CHUNK_BYTES;
    let parts: Buffer[] = [];
    for (let position = this.offset; ;) {
      const chunk = await storage.readPart(this.path, position, CHUNK_BYTES);
      if (!chunk?.length) break;
      let start = 0;
      for (let end; (end = chunk.indexOf(LINE_END, start)) >= 0; start = end + 1) {
        const { offset } = this;
        const length = position + end - offset;
        this.offset += length + 1;
        if (length > longest) this.warnOfSkipped(offset);
        else if (length > 0) yield { bytes: Buffer.concat([...parts, chunk.subarray(start, end)]), offset };
        parts = [];
      }
      position += chunk.length;
      if (position - this.offset <= longest) parts.push(chunk.subarray(start));
    }
    // An editor may have dropped the last line's end.
    const last = { bytes: Buffer.concat(parts), offset: this.offset };
    if (last.bytes.length === 0 || !this.parse(last.bytes)) return;
    this.offset += last.bytes.length;
    yield last;
  }
}
