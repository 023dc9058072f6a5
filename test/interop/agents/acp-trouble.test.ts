import { expect, onTestFinished, test } from 'vitest';
import { acp } from '../../../src/runtimes/index.js';
import { createTeam } from '../../agents/support/team.js';
import { refuse, say } from '../support/model.js';
import { codex, createAgentSandbox, gemini } from './agent-sandbox.js';

test.each([
  // Gemini CLI itself tries again for minutes after a 429.
  { ...codex, status: 429, tooLong: 'Your input exceeds the context window of this model.' },
  { ...gemini, status: 402, tooLong: 'The input token count (2000000) exceeds the maximum number of tokens allowed.' },
])('$title is unavailable at a $status, goes on, and is ended when its context is full', async (agent) => {
  const { model, options } = await createAgentSandbox(agent);
  const { store, startLead } = await createTeam();
  const { team } = await startLead();
  const { signal } = new AbortController();
  const session = await acp(options).start({ root: store.root, team, name: 'alice', signal, reportUsage() {} });
  onTestFinished(() => session.close());
  const turn = (prompt) => session.runTurn({ type: 'message', prompt }, { signal });

  // A refused prompt is sent again with the next one, so the cue of the answer must come first.
  model.on('Are you back?', say('I am back'));
  model.on('Count the files', refuse('Come back later', { status: agent.status }));
  model.on('Read it all', refuse(agent.tooLong));
  await expect(turn('Count the files')).rejects.toMatchObject({ name: 'UnavailableError' });
  expect(await turn('Are you back?')).toEqual({ text: 'I am back' });
  await expect(turn('Read it all')).rejects.toMatchObject({ code: 'TURN_FAILED' });
  expect(session.hasEnded).toBe(true);
});
