import type { Writable } from 'node:stream';
import { TeamsError } from '../errors.js';
import { dim, paint, styled, toJson, wrap, type Line } from './render/styled-text.js';

export type Stream = Writable & { isTTY?: boolean; columns?: number };

/** What the command uses of its process. */
export interface Host {
  stdin: AsyncIterable<Buffer | string> & { isTTY?: boolean };
  stdout: Stream;
  stderr: Stream;
  env: Record<string, string | undefined>;
  cwd: () => string;
  /** Where this package is installed, with no link in the path. */
  packageFolder: () => string;
  /** Calls back at Ctrl-C or SIGTERM, which then do not end the process. */
  onInterrupt: (listener: () => void) => void;
}

/** A failure or a warning, as the command reports it. */
export interface Problem {
  code: string;
  message: string;
  path?: string | undefined;
}

/** The one way to stdout and stderr, so that nothing reaches a terminal with its control characters. */
export class Output {
  constructor(
    private readonly host: Host,
    readonly isJson: boolean,
  ) {
    // Each write gets its own failure in its callback. With no listener, the stream would throw that failure as well.
    for (const stream of [host.stdout, host.stderr]) stream.on('error', () => undefined);
  }

  /** Prints a result: `value` under `--json`, or else its text. Resolves to `false` if the reader has gone. */
  print(value: unknown, text: (width: number) => Line[]): Promise<boolean> {
    const { stdout } = this.host;
    return this.write(this.isJson ? `${toJson(value)}\n` : this.render(stdout, text(widthOf(stdout))));
  }

  /** Prints text, also under `--json`. */
  async printText(lines: Line[]): Promise<void> {
    await this.write(this.render(this.host.stdout, lines));
  }

  /** Tells a person something on stderr that is not a result. Under `--json` it prints `value`, if there is one. */
  remark(text: string, value?: object): void {
    this.writeToStderr([dim(text)], value);
  }

  warn({ code, message, path }: Problem): void {
    // The JSON has a `warning` key around it, so that a program cannot take it for the error.
    this.writeToStderr([styled('yellow', 'warning: '), message], { warning: { code, message, path } });
  }

  fail({ code, message }: Problem): void {
    this.writeToStderr([styled('red', 'error: '), message, code === 'USAGE' ? '' : dim(` (${code})`)], {
      code,
      message,
    });
  }

  private writeToStderr(line: Line, value: object | undefined): void {
    const { stderr } = this.host;
    if (!this.isJson) stderr.write(this.render(stderr, wrap(line, widthOf(stderr))));
    else if (value) stderr.write(`${toJson(value)}\n`);
  }

  private render(stream: Stream, lines: Line[]): string {
    const { NO_COLOR, FORCE_COLOR, TERM } = this.host.env;
    const isWanted = FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : stream.isTTY === true && TERM !== 'dumb';
    return lines.map((line) => `${paint(line, isWanted && !NO_COLOR)}\n`).join('');
  }

  private write(text: string): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.host.stdout.write(text, (cause) => {
        if (!cause) resolve(true);
        else if ('code' in cause && (cause.code === 'EPIPE' || cause.code === 'ECONNRESET')) resolve(false);
        else reject(new TeamsError('IO_ERROR', `Cannot write to stdout: ${cause.message}`, { cause }));
      });
    });
  }
}

/** A pipe has no width, and gets every line whole. */
function widthOf({ isTTY, columns }: Stream): number {
  return isTTY && columns ? columns : Infinity;
}
