import { acp } from 'agent-teams-sdk/runtimes';

export const codex = acp({ command: 'codex-acp', env: { INITIAL_AGENT_MODE: 'read-only' } });
export const gemini = acp({ command: 'gemini', args: ['--acp'] });
