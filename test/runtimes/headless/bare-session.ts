import { onTestFinished } from 'vitest';

/** Starts a runtime with no `Teammate`, so that a test chooses each prompt to the letter. */
export async function startBareSession(runtime, host) {
  const { signal } = new AbortController();
  const usage = [];
  const session = await runtime.start({ name: 'alice', signal, reportUsage: (spent) => usage.push(spent), ...host });
  onTestFinished(() => session.close());
  const turn = async (prompt, context = { signal }) =>
    (await session.runTurn({ type: 'message', prompt }, context)).text;
  return { session, turn, usage };
}
