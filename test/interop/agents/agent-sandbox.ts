import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';
import { startModel, use } from '../support/model.js';
import { offline } from '../support/sandbox.js';
import { packages } from './packages.js';
import { startTranslator } from './translator.js';
import { geminiWire, responsesWire } from './wires.js';

const script = (path) => [process.execPath, fileURLToPath(new URL(path, import.meta.url))];

// `shell` is the step that runs a command which the agent must ask about.
export const codex = {
  title: 'Codex',
  kind: 'codex',
  wire: responsesWire,
  shell: (cmd) =>
    use('exec_command', {
      cmd,
      yield_time_ms: 30_000,
      sandbox_permissions: 'require_escalated',
      justification: 'It writes a file',
    }),
};

export const gemini = {
  title: 'Gemini CLI',
  kind: 'gemini',
  wire: geminiWire,
  shell: (command) => use('run_shell_command', { command }),
};

/** A scratch home and project for one real agent, its scripted model, and the options with which `acp()` starts it. */
export async function createAgentSandbox({ kind, wire }) {
  const folder = scratchFolder();
  const [home, cwd, modelSocket, socket] = ['home', 'project', 'model', 'wire'].map((name) => join(folder, name));
  for (const path of [home, cwd]) mkdirSync(path);

  const model = await startModel(modelSocket);
  const translator = await startTranslator(wire, socket, modelSocket);
  onTestFinished(() => [translator, model].forEach((server) => server.close()));

  const enclosed = [...offline, ...script('../support/enclose.js'), socket];
  const [command, ...args] = [...enclosed, ...script('start-agent.js'), kind, home, packages[kind].entry];
  return {
    ...{ model, cwd },
    options: { command, args, cwd, env: { HOME: home } },
    /** The process of the agent that started last. */
    pid: () => Number(readFileSync(join(home, 'agent.pid'), 'utf8')),
  };
}
