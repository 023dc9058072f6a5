// The one way in which a runtime runs a program.
import {
  errnoOf,
  isTeamsError,
  messageOf,
  TeamsError,
  type TeamsErrorCode,
  type TeamsErrorDetails,
} from '../../errors.js';
import { startGuardedChild, type GuardedChild } from '../../platform/processes/guarded-child.js';
import { systemClock } from '../../util/async/clock.js';
import { raceDeadline } from '../../util/async/deadline.js';
import { fromJson, isObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { findCommand, type ChildCommand } from './find-command.js';
import { LineSplitter } from './line-splitter.js';
import { OutputTail } from './output-tail.js';

const MOST_LINE_MIB = 32;
const START_TIMEOUT_MS = 60_000;

/** Who reads a child's output. If a reader throws, the child is ended, and the error's message follows its name. */
export interface ChildReaders {
  /** Gets each line as a JSON object. Other lines, such as a banner, are passed over, and an error quotes the last. */
  onJson?: (value: Record<string, unknown>) => void;
  /** Gets the bytes as they come, in place of lines. */
  onBytes?: (bytes: Buffer) => void;
  /** Gets each line of stderr that is not blank. */
  onStderr?: ((line: string) => void) | undefined;
}

/** A runtime's child process. All that it started ends when it exits, when it is ended and when the host is killed. */
export class RuntimeChild {
  /**
   * Resolves when the program and all that it started are gone and its output is read. The value says how it failed,
   * such as "exited with code 1", and is undefined if it succeeded.
   */
  failure!: Promise<string | undefined>;
  readonly #name: string;
  readonly #stderr = new OutputTail();
  readonly #waiters = new Set<() => void>();
  #process!: GuardedChild;
  #problem: string | undefined;
  #strayLine: string | undefined;
  #isEnding = false;
  #isGone = false;

  private constructor(command: string) {
    this.#name = JSON.stringify(command);
  }

  /** Starts a program, or rejects with `SPAWN_FAILED`. */
  static async start(options: ChildCommand & ChildReaders): Promise<RuntimeChild> {
    const child = new RuntimeChild(options.command);
    await child.#start(options).catch((cause: unknown) => {
      if (isTeamsError(cause)) throw cause;
      // The file was there a moment ago, so the system's "no such file" is about its first line.
      const problem = errnoOf(cause) === 'ENOENT' ? 'the interpreter that it names is missing' : messageOf(cause);
      throw new TeamsError('SPAWN_FAILED', `Cannot start ${child.#name}: ${problem}.`, { cause });
    });
    return child;
  }

  async #start(options: ChildCommand & ChildReaders): Promise<void> {
    const readJson = (line: string) => {
      const value = fromJson(line);
      if (isObject(value)) options.onJson?.(value);
      else this.#strayLine = line;
    };
    const { args = [], cwd, env, onBytes } = options;
    const lines = new LineSplitter(MOST_LINE_MIB * 2 ** 20, readJson);
    const stderrLines = options.onStderr && new LineSplitter(MOST_LINE_MIB * 2 ** 20, options.onStderr);
    const read = (work: () => void) => {
      try {
        if (this.#problem === undefined) work();
      } catch (error) {
        this.#problem = messageOf(error);
        void starting.then((started) => started.end());
      }
    };
    const take = (bytes: Buffer) => {
      if (onBytes) onBytes(bytes);
      else if (!lines.add(bytes)) throw new Error(`printed a line of more than ${MOST_LINE_MIB} MiB`);
    };
    const starting = startGuardedChild(findCommand(options), args, {
      cwd,
      env,
      onStdout: (bytes) => read(() => take(bytes)),
      onStderr: (bytes) => {
        this.#stderr.add(bytes);
        read(() => {
          if (stderrLines?.add(bytes) === false) stderrLines.flush();
        });
      },
    });
    this.#process = await starting;
    this.failure = this.#process.failure.then((failure) => {
      // A program that died in the middle of a line is better described by its death.
      if (failure === undefined) read(() => lines.flush());
      read(() => stderrLines?.flush());
      this.#isGone = true;
      for (const waiter of this.#waiters) waiter();
      return this.#problem ?? failure;
    });
  }

  get pid(): number {
    return this.#process.pid;
  }

  /** Whether the program has exited or is being ended. */
  get hasEnded(): boolean {
    return this.#isEnding || this.#problem !== undefined || this.#process.hasExited;
  }

  /** Writes to stdin. What a program that has exited cannot take is dropped, since `failure` tells of the exit. */
  write(text: string): void {
    this.#process.write(text);
  }

  closeInput(): void {
    this.#process.closeInput();
  }

  /** An error that names the program and quotes its stderr. `problem` follows the name, as "is not signed in" would. */
  error(code: TeamsErrorCode, problem: string, details?: TeamsErrorDetails): TeamsError {
    const { text } = this.#stderr;
    // What a program prints in place of its first answer is often the cause, such as a request to sign in.
    const stray = code === 'SPAWN_FAILED' && this.#strayLine ? `, after it printed ${quote(this.#strayLine)}` : '';
    const stderr = text ? `Its stderr ends with:\n${text}${details?.hint ? '\n' : ''}` : 'It wrote nothing to stderr.';
    return new TeamsError(code, `${this.#name} ${problem.replace(/\.$/, '')}${stray}. ${stderr}`, details);
  }

  /** The error for a program that has failed, and may have said why on `stdout`. */
  exitError(failure: string, stdout: Buffer): TeamsError {
    const tail = new OutputTail();
    tail.add(stdout);
    if (!tail.text) return this.error('TURN_FAILED', failure);
    const stderr = this.#stderr.text && `\nIts stderr ends with:\n${this.#stderr.text}`;
    return new TeamsError('TURN_FAILED', `${this.#name} ${failure}. Its stdout ends with:\n${tail.text}${stderr}`);
  }

  /** Waits for `work`, but rejects with the cause if the program ends first. */
  whileRunning<T>(work: Promise<T>, code: TeamsErrorCode = 'TURN_FAILED'): Promise<T> {
    return new Promise((resolve, reject) => {
      const fail = () => {
        void this.failure.then((failure) => reject(this.error(code, failure ?? 'exited before it answered')));
      };
      this.#waiters.add(fail);
      work.then(resolve, reject).finally(() => this.#waiters.delete(fail));
      if (this.#isGone) fail();
    });
  }

  /** Waits for the program's first answer. If that fails, is aborted or takes too long, it ends the program and rejects. */
  async whileStarting<T>(
    work: Promise<T>,
    options: { signal: AbortSignal; timeoutMs?: number | undefined },
  ): Promise<T> {
    const { signal, timeoutMs = START_TIMEOUT_MS } = options;
    const timeoutError = () => this.error('SPAWN_FAILED', `did not answer within ${timeoutMs / 1000} s of its start`);
    const deadline = { signals: [signal], timeoutMs, timeoutError };
    try {
      return await raceDeadline(systemClock, deadline, this.whileRunning(work, 'SPAWN_FAILED'));
    } catch (error) {
      await this.end();
      throw error;
    }
  }

  /** Call it before a turn. The result ends every process that was started since, and leaves the program running. */
  noteProcesses(): Promise<() => Promise<void>> {
    return this.#process.noteProcesses();
  }

  /** Ends the program and all that it started, with SIGTERM and then SIGKILL. It can be called again. */
  async end(): Promise<void> {
    this.#isEnding = true;
    await this.#process.end();
  }
}
