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
  /** Its arguments, such as `['--acp']` for Gemini CLI. */
  args?: readonly string[] | undefined;
  /** The folder in which the agent works. Default: this process's own. */
  cwd?: string | undefined;
  /** Changes to the environment that it inherits. `undefined` removes a variable. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** The id of the way to sign in, for an agent that asks for that and offers several. Default: its only way. */
  authMethod?: string | undefined;
  /** The mode in which it starts, by the agent's own name for it. Default: the lead's, if the agent has it. */
  permissionMode?: string | undefined;
  /** How long the agent may take to open its session. Default: 60 seconds. */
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
 * Runs any agent of the Agent Client Protocol, such as Codex or Gemini CLI, as a teammate. The agent gets the team's
 * tools, and its other requests for permission go to the lead. It needs the packages `@agentclientprotocol/sdk` and
 * `@modelcontextprotocol/server`.
 *
 * @example
 * ```ts
 * await lead.spawn({ name: 'reviewer', runtime: acp({ command: 'codex-acp' }) });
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
