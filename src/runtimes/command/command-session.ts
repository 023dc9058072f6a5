import { messageOf, TeamsError } from '../../errors.js';
import { PermanentError } from '../../tasks/permanent-error.js';
import { fitResult } from '../../tasks/result-schema.js';
import { UnavailableError } from '../../tasks/unavailable-error.js';
import { onAbort } from '../../util/async/abort-listener.js';
import { roundedInteger } from '../../util/objects.js';
import { decodeExactly } from '../../util/text-encoding.js';
import { quote } from '../../util/text.js';
import type { ChildCommand } from '../child/find-command.js';
import { RuntimeChild } from '../child/runtime-child.js';
import type { RuntimeSession, TaskTurn, Turn, TurnOutput } from '../runtime.js';

const MOST_OUTPUT_MIB = 4;
const TOO_MUCH_OUTPUT = `printed more than ${MOST_OUTPUT_MIB} MiB`;
/** `EX_TEMPFAIL` of sysexits.h, with which a program says that it cannot work at the moment. */
const TEMPORARY_FAILURE = 'exited with code 75';

interface Program extends ChildCommand {
  input: 'json' | 'text';
  output: 'text' | 'json';
  onStderr?: ((line: string) => void) | undefined;
}

function inputFor({ prompt, ...turn }: Turn, form: Program['input']): string {
  return `${form === 'text' ? prompt : JSON.stringify(turn)}\n`;
}

function outputOf(child: RuntimeChild, bytes: Buffer, form: Program['output']): TurnOutput {
  // The program has succeeded, so another attempt would do its work twice.
  const unusable = (printed: string, cause?: unknown) =>
    new PermanentError(child.error('TURN_FAILED', `ran and did its work, but printed ${printed}`).message, { cause });
  const text = decodeExactly(bytes)?.replace(/\r?\n$/, '');
  if (text === undefined) throw unusable('bytes that are not UTF-8');
  if (form === 'text') return { text };
  let result: unknown;
  try {
    result = JSON.parse(text);
  } catch (cause) {
    throw unusable(`${quote(text)} where JSON was expected`, cause);
  }
  const long = roundedInteger(text);
  if (long === undefined) return { text, result };
  throw unusable(`${quote(long)}, an integer that would be rounded and must be a string`);
}

/** A program would print the same again, so a result that does not fit gives its task up. */
function fitted({ task }: TaskTurn, { text, result }: TurnOutput): TurnOutput {
  if (!task.resultSchema) return { text, result };
  try {
    return { text, result: result === undefined ? fitResult(task, text, 'words') : fitResult(task, result) };
  } catch (cause) {
    throw new PermanentError(messageOf(cause), { cause });
  }
}

function errorOf(child: RuntimeChild, failure: string, stdout: Buffer): Error {
  if (failure === TOO_MUCH_OUTPUT)
    return new PermanentError(child.error('TURN_FAILED', `${failure}, and was ended. Its work may have run`).message);
  const error = child.exitError(failure, stdout);
  return failure === TEMPORARY_FAILURE ? new UnavailableError(error.message) : error;
}

async function runOnce(program: Program, turn: Turn, signals: AbortSignal[]): Promise<TurnOutput> {
  const throwIfAborted = () => signals.forEach((signal) => signal.throwIfAborted());
  const parts: Buffer[] = [];
  let size = 0;
  const onBytes = (bytes: Buffer) => {
    size += bytes.length;
    if (size > MOST_OUTPUT_MIB * 2 ** 20) throw new Error(TOO_MUCH_OUTPUT);
    parts.push(bytes);
  };
  throwIfAborted();
  const input = inputFor(turn, program.input);
  const child = await RuntimeChild.start({ ...program, onBytes });
  const listeners = signals.map((signal) => onAbort(signal, () => void child.end()));
  try {
    throwIfAborted();
    child.write(input);
    child.closeInput();
    const failure = await child.failure;
    // A program can answer SIGTERM by exiting with 0, and what it has printed by then is no result.
    throwIfAborted();
    const stdout = Buffer.concat(parts);
    if (failure !== undefined) throw errorOf(child, failure, stdout);
    return turn.type === 'task'
      ? fitted(turn, outputOf(child, stdout, program.output))
      : outputOf(child, stdout, 'text');
  } finally {
    for (const stopListening of listeners) stopListening();
    await child.end();
  }
}

/** Runs a program once for each turn. No process of it runs between turns. */
export class CommandSession implements RuntimeSession {
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<TurnOutput>>();

  constructor(
    private readonly program: Program,
    private readonly releaseGuard: () => Promise<void>,
  ) {}

  runTurn(turn: Turn, { signal }: { signal: AbortSignal }): Promise<TurnOutput> {
    const run = runOnce(this.program, turn, [signal, this.#closing.signal]);
    this.#running.add(run);
    return run.finally(() => this.#running.delete(run));
  }

  async close(): Promise<void> {
    this.#closing.abort(new TeamsError('CLOSED', `The session of ${quote(this.program.command)} is closed.`));
    await Promise.allSettled(this.#running);
    await this.releaseGuard();
  }
}
