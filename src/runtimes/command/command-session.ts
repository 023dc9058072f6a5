import { isUtf8 } from 'node:buffer';
import { TeamsError } from '../../errors.js';
import { onAbort } from '../../util/async/abort-listener.js';
import { roundedInteger } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import type { ChildCommand } from '../child/find-command.js';
import { RuntimeChild } from '../child/runtime-child.js';
import type { RuntimeSession, Turn, TurnOutput } from '../runtime.js';

const MOST_OUTPUT_MIB = 4;

interface Program extends ChildCommand {
  input: 'json' | 'text';
  output: 'text' | 'json';
}

function inputFor({ prompt, ...turn }: Turn, form: Program['input']): string {
  return `${form === 'text' ? prompt : JSON.stringify(turn)}\n`;
}

function outputOf(child: RuntimeChild, bytes: Buffer, form: Program['output']): TurnOutput {
  if (!isUtf8(bytes)) throw child.error('TURN_FAILED', 'printed bytes that are not UTF-8');
  const text = new TextDecoder().decode(bytes).replace(/\r?\n$/, '');
  if (form === 'text') return { text };
  let result: unknown;
  try {
    result = JSON.parse(text);
  } catch (cause) {
    throw child.error('TURN_FAILED', `printed ${quote(text)} where JSON was expected`, { cause });
  }
  const long = roundedInteger(text);
  if (long === undefined) return { text, result };
  throw child.error('TURN_FAILED', `printed ${quote(long)}, an integer that would be rounded and must be a string`);
}

async function runOnce(program: Program, turn: Turn, signals: AbortSignal[]): Promise<TurnOutput> {
  const throwIfAborted = () => signals.forEach((signal) => signal.throwIfAborted());
  const parts: Buffer[] = [];
  let size = 0;
  const onBytes = (bytes: Buffer) => {
    size += bytes.length;
    if (size > MOST_OUTPUT_MIB * 2 ** 20) throw new Error(`printed more than ${MOST_OUTPUT_MIB} MiB`);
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
    if (failure !== undefined) throw child.error('TURN_FAILED', failure);
    return outputOf(child, Buffer.concat(parts), turn.type === 'task' ? program.output : 'text');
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
