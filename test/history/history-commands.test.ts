import { expect, it } from 'vitest';
import { reviewTeam } from '../cli/support.js';
import { entry } from '../support/worlds.js';

async function recording() {
  const world = await reviewTeam();
  const recorder = world.start('record --team review');
  await recorder.stderr.shows('Recording review');
  return { ...world, recorder };
}

it('records what another program wrote, and shows it after the team is deleted', async () => {
  const { recorder, put, store, run } = await recording();
  put('teams/review/inboxes/alice.json', [entry('hello \u001b[31m')]);
  recorder.interrupt();
  expect((await recorder.ended).code).toBe(0);
  await store.delete('review', { force: true });
  const { stdout } = await run('history --team review --since 1h');
  expect(stdout).toMatch(/bob joined\n.*bob → alice.*hello/s);
  expect(stdout).not.toContain('\u001b');
  const lines = (await run('history --team review --json')).stdout.trimEnd().split('\n');
  expect(JSON.parse(lines[0])).toMatchObject({ type: 'team:created', at: expect.stringMatching(/Z$/) });
  expect((await run('history --team review --since 2999-01-01')).stdout).toBe('');
});

it('stops recording when the team is deleted', async () => {
  const { recorder, store } = await recording();
  await store.delete('review', { force: true });
  expect(await recorder.ended).toMatchObject({ code: 0, stderr: expect.stringContaining('has been deleted') });
});

it('says why there is no history to show', async () => {
  const { json } = await reviewTeam();
  expect(await json('history --team review')).toMatchObject({ message: expect.stringContaining('keeps no history') });
  expect(await json('history --team reviw')).toMatchObject({ code: 'TEAM_NOT_FOUND' });
  expect(await json('history --team review --since 5')).toMatchObject({ code: 'USAGE' });
});
