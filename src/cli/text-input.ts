import { TeamsError } from '../errors.js';
import { roundedInteger } from '../util/objects.js';
import { encodingOf } from '../util/text-encoding.js';
import { quote } from '../util/text.js';
import { UsageError } from './args.js';
import type { Host, Output } from './output.js';

// This is far above the size of any message. It makes an endless pipe end in an error and not in a crash.
const MOST_BYTES = 64 * 1024 * 1024;

function decodeStrictly(bytes: Buffer): string {
  // PowerShell writes UTF-16. The decoder drops the BOM of whichever encoding it is.
  const { encoding } = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new TeamsError('INVALID_INPUT', `The text on stdin is not valid ${encoding.toUpperCase()}.`, { cause });
  }
}

/** Text from the command line, or for `-`, from stdin. */
export class Input {
  private isTaken = false;

  constructor(
    private readonly host: Host,
    private readonly out: Output,
  ) {}

  async text<Given extends string | undefined>(given: Given): Promise<string | Given> {
    if (given !== '-') return given;
    if (this.isTaken) throw new UsageError('Only one value can come from stdin.');
    this.isTaken = true;
    if (this.host.stdin.isTTY) this.out.remark('Type the text, and end it with Ctrl-D.');
    const chunks = [];
    let size = 0;
    for await (const chunk of this.host.stdin) {
      chunks.push(Buffer.from(chunk));
      size += chunk.length;
      if (size > MOST_BYTES) throw new TeamsError('TOO_LARGE', `There are more than ${MOST_BYTES} bytes on stdin.`);
    }
    // The shell adds the last line break, so that one is dropped. Every other one belongs to the text.
    return decodeStrictly(Buffer.concat(chunks)).replace(/\r?\n$/, '');
  }

  async json(given: string | undefined, what: string): Promise<unknown> {
    const text = await this.text(given);
    if (text === undefined) return undefined;
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch (cause) {
      throw new UsageError(`${what} needs JSON: ${cause instanceof Error ? cause.message : String(cause)}.`);
    }
    const long = roundedInteger(text);
    if (long === undefined) return value;
    throw new UsageError(`${what} holds ${quote(long)}, an integer that would be rounded. Pass it as a string.`);
  }
}
