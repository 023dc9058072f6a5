import { expect, test } from 'vitest';
import { fakeAgent } from './start-agent.js';

test.each([
  ['its option', { permissionMode: 'auto' }, 'read-only', ['auto']],
  ["the lead's mode", {}, 'read-only', ['read-only']],
  ["its own mode, if it has none of the lead's name", {}, 'acceptEdits', []],
])('an agent starts in %s', async (_, options, permissionMode, modes) => {
  const { runtime, host, received } = fakeAgent({}, options);
  await (await runtime.start({ ...host, permissionMode })).close();
  expect(received('session/set_mode').map(({ modeId }) => modeId)).toEqual(modes);
});

test('a mode that the agent does not have fails the start', async () => {
  const { runtime, host } = fakeAgent({}, { permissionMode: 'plan' });
  await expect(runtime.start(host)).rejects.toThrow(/no mode "plan".*"read-only", "auto"/);
});
