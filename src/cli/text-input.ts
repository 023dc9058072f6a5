import { createReadStream } from 'node:fs';
import { isTeamsError, messageOf, TeamsError } from '../errors.js';
import { findBreak } from '../files/json/json-scan.js';
import { roundedInteger } from '../util/objects.js';
import { decodeExactly, encodingOf } from '../util/text-encoding.js';
import { quote } from '../util/text.js';
import { UsageError } from './args.js';
import type { Host, Output } from './output.js';

// This is far above the size of any message. It makes an endless pipe end in an error and not in a crash.
const MOST_BYTES = 64 * 1024 * 1024;

async function readText(stream: AsyncIterable<Buffer | string>, where: string): Promise<string> {
  const chunks = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(Buffer.from(chunk));
    size += chunk.length;
    if (size > MOST_BYTES) throw new TeamsError('TOO_LARGE', `There are more than ${MOST_BYTES} bytes ${where}.`);
  }
  const bytes = Buffer.concat(chunks);
  const text = decodeExactly(bytes);
  if (text !== undefined) return text;
  throw new TeamsError('INVALID_INPUT', `The text ${where} is not valid ${encodingOf(bytes).encoding.toUpperCase()}.`);
}

function parseExactly(text: string, what: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    const bytes = Buffer.from(text);
    const line = bytes.toString('utf8', 0, findBreak(bytes)).split('\n').length;
    const problem = messageOf(cause).replace(/ in JSON at position .*/, '');
    throw new UsageError(`${what} needs JSON, but has a mistake in line ${line}: ${problem}.`);
  }
  const long = roundedInteger(text);
  if (long === undefined) return value;
  throw new UsageError(`${what} holds ${quote(long)}, an integer that would be rounded. Pass it as a string.`);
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
    // The shell adds the last line break, so that one is dropped. Every other one belongs to the text.
    return (await readText(this.host.stdin, 'on stdin')).replace(/\r?\n$/, '');
  }

  async json(given: string | undefined, what: string): Promise<unknown> {
    const text = await this.text(given);
    return text === undefined ? undefined : parseExactly(text, what);
  }

  async jsonFile(path: string): Promise<unknown> {
    const text = await readText(createReadStream(path), `in ${path}`).catch((cause: unknown) => {
      throw isTeamsError(cause)
        ? cause
        : new TeamsError('IO_ERROR', `Cannot read ${path}: ${messageOf(cause)}`, { cause, path });
    });
    return parseExactly(text, path);
  }
}
