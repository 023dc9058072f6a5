import { decodeText } from '../../util/text-encoding.js';

const LINE_BREAK = 0x0a;

/** Cuts bytes into lines of text. It holds at most `mostBytes` of a line, and gives no part of a longer one. */
export class LineSplitter {
  #parts: Buffer[] = [];
  #size = 0;

  constructor(
    private readonly mostBytes: number,
    private readonly onLine: (line: string) => void,
  ) {}

  /** Passes on the lines that these bytes complete, except for blank ones. It returns false if a line is too long. */
  add(bytes: Buffer): boolean {
    for (let from = 0; from < bytes.length;) {
      const at = bytes.indexOf(LINE_BREAK, from);
      const part = bytes.subarray(from, at < 0 ? undefined : at);
      this.#size += part.length;
      if (this.#size > this.mostBytes) return false;
      this.#parts.push(part);
      if (at < 0) break;
      this.flush();
      from = at + 1;
    }
    return true;
  }

  /** Passes on what is held as a line, although no line break has followed it. */
  flush(): void {
    const line = decodeText(Buffer.concat(this.#parts.splice(0))).replace(/\r$/, '');
    this.#size = 0;
    if (line.trim()) this.onLine(line);
  }
}
