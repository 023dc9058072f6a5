import type { CallToolResult, ServerContext } from '@modelcontextprotocol/server';
import { isTeamsError, messageOf, TeamsError } from '../errors.js';
import { findMember } from '../protocol/members.js';
import { BoundedMap } from '../util/bounded-map.js';
import type { JsonObject } from '../util/objects.js';
import { quote, shorten } from '../util/text.js';
import type { Caller, Tool } from './tools/tool.js';

/** A cancellation can only cross one of the latest answers. */
const UNDOS_KEPT = 100;
/** A client that hears of progress does not give up on a long wait. */
const PROGRESS_EVERY_MS = 5000;

type Request = ServerContext['mcpReq'];

function failure(error: unknown): CallToolResult {
  const code = isTeamsError(error) ? error.code : 'UNEXPECTED';
  const cure = code === 'CLOSED' ? ' Stop working: these tools can do nothing more until the server is restarted.' : '';
  const message = shorten(messageOf(error)) + cure;
  const content = [{ type: 'text' as const, text: `${message} (${code})` }];
  return { isError: true, content, structuredContent: { error: { code, message } } };
}

function success(value: JsonObject): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value };
}

/** Runs the client's calls, and undoes those that took something and whose answers the client did not get. */
export class CallRunner {
  readonly #undos = new BoundedMap<unknown, () => unknown>(UNDOS_KEPT);
  /** The requests that must be refused, each with the integer in it that was rounded. */
  readonly rounded = new Map<unknown, string>();
  readonly #running = new Set<Promise<unknown>>();

  constructor(
    private readonly caller: Caller,
    private readonly onError: (error: unknown) => void,
  ) {}

  run(tool: Tool, input: unknown, request: Request): Promise<CallToolResult> {
    const progressToken = request._meta?.progressToken;
    let progress = 0;
    const report = () => {
      if (progressToken === undefined || request.signal.aborted) return;
      const params = { progressToken, progress: ++progress };
      request.notify({ method: 'notifications/progress', params }).catch(this.onError);
    };
    const timer = setInterval(report, PROGRESS_EVERY_MS);
    return this.#track(this.#run(tool, input, request).finally(() => clearInterval(timer)));
  }

  /** A client drops the answer to a call that it has cancelled, even if the answer was sent first. */
  cancel(requestId: unknown): Promise<void> {
    const undo = this.#undos.get(requestId);
    this.#undos.delete(requestId);
    // It runs at once, so that the client's next call finds it done.
    const undone = async () => {
      await undo?.();
    };
    return this.#track(undone().catch(this.onError));
  }

  async settled(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  #track<T>(work: Promise<T>): Promise<T> {
    const tracked = work.finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
    return tracked;
  }

  async #run(tool: Tool, input: unknown, { id, signal }: Request) {
    const { desk } = this.caller;
    let undo: (() => unknown) | undefined;
    let result: CallToolResult;
    try {
      this.#refuseRounded(id);
      if (desk) desk.checkPresent();
      else await this.#checkHost();
      result = success(await tool.run(input, { signal, onCancel: (given) => (undo = given) }));
    } catch (error) {
      result = failure(error);
    }
    if (undo) this.#undos.set(id, undo);
    else this.#undos.delete(id);
    if (signal.aborted || result.isError) await this.cancel(id);
    if (!tool.isReadOnly) await desk?.refresh?.();
    return result;
  }

  #refuseRounded(requestId: unknown): void {
    const integer = this.rounded.get(requestId);
    if (!this.rounded.delete(requestId)) return;
    throw new TeamsError('INVALID_INPUT', `The arguments hold ${quote(integer)}, an integer that would be rounded.`, {
      hint: 'Pass it as a string.',
    });
  }

  async #checkHost(): Promise<void> {
    const { store, team, name } = this.caller;
    if (findMember(await store.get(team), name)) return;
    throw new TeamsError('MEMBER_NOT_FOUND', `${quote(name)} is not on the roster of team ${quote(team)}.`, {
      hint: 'A hosted server acts only while its host is a member. To join the team, start it without --hosted.',
    });
  }
}
