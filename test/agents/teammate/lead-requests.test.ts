import { expect, test, vi } from 'vitest';
import { thisProcess } from '../../../src/platform/identity/process-identity.js';
import { internalsOf } from '../../../src/teams/store-internals.js';
import { readFileSync, writeFileSync } from 'node:fs';
import { createTeam } from '../support/team.js';

const noAnswer = (why) => ({ approved: false, reason: `The lead cannot answer: ${why}`, unanswered: true });

test("a request ends when the lead's process does, and the next is not even sent", async () => {
  const { store, team, startBot, leadInbox } = await createTeam();
  const bot = await startBot();
  const verdict = bot.requestPermission({ toolName: 'Bash' }, { timeoutMs: Infinity });
  await leadInbox.waitFor({ type: 'permission_request' });
  const path = internalsOf(store).paths.config(team);
  const leadProcess = { ...thisProcess(), pid: 2 ** 22 + 1 };
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), leadProcess }));
  expect(await verdict).toEqual(noAnswer('its process has ended'));
  expect(await bot.requestPlanApproval('Deploy')).toEqual(noAnswer('its process has ended'));
  expect(await leadInbox.read({ type: 'plan_approval_request' })).toEqual([]);
});

test('a request with no time limit ends if no lead turns up', async () => {
  const { store, startBot, leadInbox } = await createTeam();
  const verdict = (await startBot()).requestPermission({ toolName: 'Bash' });
  await leadInbox.waitFor({ type: 'permission_request' });
  const { clock } = internalsOf(store).storage;
  const later = vi.spyOn(clock, 'elapsed').mockReturnValue(clock.elapsed() + 5000);
  expect(await verdict.finally(() => later.mockRestore())).toEqual(noAnswer('no lead is running'));
});
