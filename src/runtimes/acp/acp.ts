import * as z from 'zod';
import { checkInput } from '../../util/check-input.js';
import { inFolder } from '../child/find-command.js';
import { withoutSessionMarks, withoutUnset } from '../claude/member-environment.js';
import type { Runtime } from '../runtime.js';
import { AcpSession } from './acp-session.js';

/** The options of {@link acp}. */
export interface AcpOptions {
  /** The agent's program: a name on `PATH`, or a path. No shell is used. */
  command: string;
  /** Its arguments, such as `['--acp']` for Gemini CLI. Default: none. */
  args?: readonly string[] | undefined;
  /**
   * The folder in which it works. A task with a worktree runs there instead. Default: this process's working directory.
   */
  cwd?: string | undefined;
  /**
   * Changes to the environment, which is this process's without the variables that mark a Claude Code session.
   * `undefined` removes a variable. Default: none.
   */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /**
   * The id of the way to sign in, for an agent that asks for that and offers several. Without it, the error lists their
   * ids. Default: the agent's only way.
   */
  authMethod?: string | undefined;
  /**
   * The mode in which it starts, which decides what it asks the lead about. This and `lead.setPermissionMode` take the
   * agent's own names for its modes. Default: the lead's mode if the agent has one of that name, or else its own.
   */
  permissionMode?: string | undefined;
  /** How long the agent may take to open its session. Default: 60,000. */
  startTimeoutMs?: number | undefined;
}

const optionsSchema = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  cwd: z.string().min(1).optional(),
  env: z.record(z.string(), z.string().optional()).optional(),
  authMethod: z.string().min(1).optional(),
  permissionMode: z.string().min(1).optional(),
  startTimeoutMs: z.number().positive().or(z.literal(Infinity)).optional(),
});

/**
 * Runs any agent of the [Agent Client Protocol](https://agentclientprotocol.com), such as Codex or Gemini CLI, as a
 * teammate. Install the packages `@agentclientprotocol/sdk` and `@modelcontextprotocol/server`, and sign the agent in.
 * For Codex, the package `@agentclientprotocol/codex-acp@2.13.0` has the program `codex-acp`.
 *
 * - The agent gets the team's MCP tools, except those that read mail or claim tasks. Codex and Gemini CLI use them with
 *   no approval. Every other request for permission goes to the lead, whose answer holds for that one call.
 * - A request's `tool_name` is `mcp`, or ACP's kind of call, such as `execute`, `edit` or `fetch`, or else the tool's
 *   name, which is also `input.toolCallName`. Decide by `input`, since `description` is cut to one line. Gemini CLI
 *   gives its command as `input.title`.
 * - An approval with a different `updatedInput` is a denial, since ACP cannot change a call. The agent reads the reason
 *   for a denial with its next prompt. Codex ends its turn at a denial, and that turn fails.
 * - The answer is the agent's last message with words. A turn fails if the agent reports an error, refuses, runs out of
 *   tokens, or says nothing without having answered with the team's tools. An error that it gives as ordinary words
 *   looks like a success. Text that comes after the turn's end counts until it pauses for a quarter of a second.
 * - An agent that does not confirm an interrupt within three seconds is ended, and started again for the next turn.
 *   After an interrupt, Codex may refuse its model's next tool call once. If the team's MCP server dies, Codex has no
 *   team tools until it is restarted.
 * - A rate limit, a lack of credit, a lapsed sign-in or a service that is down pauses the teammate, and costs no
 *   attempt. ACP has no codes for most of these, so the SDK goes by the error's text.
 * - An agent that has `session/load` keeps its conversation through restarts, until the teammate is shut down or
 *   removed. Otherwise, and after an overflow, it gets a new one.
 * - Codex and Gemini CLI report tokens at the end of a turn, and no cost. Codex leaves cached tokens out, and Gemini
 *   CLI reports none for a turn that was cancelled.
 *
 * @example
 * ```ts
 * await lead.spawn({ name: 'codex', runtime: acp({ command: 'codex-acp' }) });
 * await lead.spawn({ name: 'gemini', runtime: acp({ command: 'gemini', args: ['--acp'] }) });
 * ```
 */
export function acp(options: AcpOptions): Runtime {
  const { env, authMethod, permissionMode, startTimeoutMs, ...command } = checkInput(
    optionsSchema,
    options,
    'options of acp()',
  );
  return {
    name: 'acp',
    async start(host) {
      const environment = withoutUnset({ ...withoutSessionMarks(process.env), ...env });
      const program = inFolder({ ...command, env: environment }, host.cwd);
      const session = await AcpSession.start(program, host, { authMethod, startTimeoutMs });
      const mode = permissionMode ?? session.modeIds.find((id) => id === host.permissionMode);
      try {
        if (mode !== undefined) await session.setPermissionMode(mode);
      } catch (error) {
        await session.close();
        throw error;
      }
      return session;
    },
  };
}
