import { resolve } from 'node:path';
import type { Task } from '../../protocol/task-file.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { worktrees } from '../../runtimes/worktrees/worktrees.js';
import { withoutEmpty } from '../../util/objects.js';
import { UsageError, type Args } from '../args.js';
import type { Command } from '../command.js';
import type { Output } from '../output.js';
import { teamOf } from '../team-choice.js';
import { logTurn } from '../turn-log.js';

/** Checks the options, and loads only the runtime that they ask for. */
async function runtimeOf(args: Args, [program, ...programArgs]: string[], out: Output, cwd: string): Promise<Runtime> {
  args.refuseBoth('acp', 'claude');
  for (const kind of ['acp', 'claude'] as const) {
    args.refuseBoth(kind, 'input');
    args.refuseBoth(kind, 'output');
  }
  const permissionMode = args.get('permission-mode');
  if (args.has('auth-method') && !args.has('acp')) throw new UsageError('--auth-method goes with --acp.');
  if (args.has('claude')) {
    if (program !== undefined) throw new UsageError('Give --claude or a program, not both.');
    const { headlessClaude } = await import('../../runtimes/headless/headless-claude.js');
    return headlessClaude(withoutEmpty({ model: args.get('model'), permissionMode, cwd }));
  }
  if (args.has('model'))
    throw new UsageError('--model goes with --claude. A program takes its own options after "--".');
  if (program === undefined) throw new UsageError('Name a program after "--", or give --claude.');
  // Otherwise an option that was meant for the program, such as --json, would be taken from it without a word.
  if (args.wordsBeforeDashes !== 1) throw new UsageError('Put "--" before the program.');
  if (args.has('acp')) {
    const { acp } = await import('../../runtimes/acp/acp.js');
    return acp({ command: program, args: programArgs, authMethod: args.get('auth-method'), permissionMode, cwd });
  }
  if (permissionMode !== undefined) throw new UsageError('--permission-mode goes with --claude or --acp.');
  const input = args.choices('input', ['json', 'text']).at(-1);
  const output = args.choices('output', ['text', 'json']).at(-1);
  const { command } = await import('../../runtimes/command/command-runtime.js');
  const onStderr = (line: string) => out.remark(line, { stderr: line });
  return command({ command: program, args: programArgs, input, output, onStderr, cwd });
}

export const run: Command = {
  name: 'run',
  operands: ['[-- PROGRAM]', '[ARGS…]'],
  options: [
    'claim',
    'input',
    'output',
    'acp',
    'auth-method',
    'claude',
    'model',
    'permission-mode',
    'cwd',
    'worktrees',
    'color',
    'agent-type',
    'description',
  ],
  summary: 'Make a program or an agent a teammate',
  details:
    'The program starts once for each task or message, with no shell. It reads JSON from stdin, and what it prints is ' +
    'the result or the reply. Any exit code but 0 is a failure, and 75 says that it cannot work at the moment. ' +
    'Ctrl-C makes the teammate leave.',
  examples: [
    'agent-teams run --as py-worker --claim "^Count " -- python3 worker.py',
    'agent-teams run --as codex --acp -- codex-acp',
    'agent-teams run --as reviewer --claude',
  ],
  async run(context, ...program) {
    const { args, store, me: name, input, out, host } = context;
    if (!args.has('as')) throw new UsageError('Name the teammate with --as.');
    const pattern = args.pattern('claim');
    const cwd = resolve(host.cwd(), args.get('cwd') ?? '');
    const runtime = await runtimeOf(args, program, out, cwd);
    const team = await teamOf(context);
    const { Teammate } = await import('../../agents/teammate/teammate.js');
    const teammate = new Teammate({
      store,
      team,
      name,
      runtime,
      onWorkEnd: (end) => logTurn(out, end),
      workspace: args.has('worktrees') ? worktrees({ repo: cwd }) : undefined,
      claim: pattern && ((task: Task) => pattern.test(task.subject)),
      color: args.get('color'),
      agentType: args.get('agent-type'),
      description: await input.text(args.get('description')),
    });
    const interrupt = new AbortController();
    host.onInterrupt(() => {
      interrupt.abort();
      void teammate.close();
    });
    try {
      await teammate.start();
      out.remark(`${name} has joined ${team}. Ctrl-C makes it leave.`, { running: { team, name } });
    } catch (error) {
      if (!interrupt.signal.aborted) throw error;
    }
    await teammate.closed;
    const { closeReason } = teammate;
    await out.print({ team, name, closeReason }, () => [[`${name} has left ${team} (${String(closeReason)}).`]]);
  },
};
