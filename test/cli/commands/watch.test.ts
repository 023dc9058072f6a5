import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

test("watch tells each change in words, in members' colours, until it is interrupted", async () => {
  const { start, store, tasks, inboxOf } = await reviewTeam();
  const watch = start('watch', { env: { FORCE_COLOR: '1' } });
  await watch.stderr.shows('Watching every team');
  const [blue, green, pink] = ['\x1b[34malice\x1b[0m', '\x1b[32mbob\x1b[0m', '\x1b[38;5;205meve\x1b[0m'];
  for (const [step, text] of [
    [() => store.addMember('review', { name: 'eve', color: 'pink' }), `${pink} joined`],
    [() => inboxOf('alice').send('eve', 'hi'), `${blue} → ${pink}`],
    [() => inboxOf('bob').send('alice', { type: 'idle_notification', from: 'bob' }), `${green} → ${blue} is idle`],
    [() => tasks.create({ subject: 'Lint' }), 'added'],
    [() => tasks.claim('1', 'bob'), ` by ${green}: Lint`],
    [() => tasks.fail('1', { error: 'broke' }), 'broke'],
    [() => tasks.retry('1'), '#1 retried'],
    [() => tasks.complete('1', { result: { ok: 1 } }), '{"ok":1}'],
    [() => store.create('later'), 'team later created'],
  ]) {
    await step();
    await watch.stdout.shows(text);
  }
  watch.interrupt();
  expect((await watch.ended).code).toBe(0);
  expect(await inboxOf('eve').read()).toMatchObject([{ read: false }]);
});

test('under --json it says when it has started, and prints one line an event, errors too', async () => {
  const { start, root, put, inboxOf } = await reviewTeam();
  put('tasks/review/1.json', '{');
  const watch = start('watch --team review --json');
  await watch.stderr.shows('\n');
  await inboxOf('bob').send('alice', 'two\nlines');
  await watch.stdout.shows('lines');
  watch.interrupt();
  const { stdout, stderr } = await watch.ended;
  expect(JSON.parse(stderr)).toEqual({ watching: { root, team: 'review' } });
  expect(
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    {
      type: 'error',
      error: { code: 'CORRUPT_FILE', message: expect.any(String), path: `${root}/tasks/review/1.json` },
    },
    { type: 'message', team: 'review', to: 'alice', message: (await inboxOf('alice').read())[0] },
  ]);
});

test('it says so when the team does not exist yet', async () => {
  const watch = (await reviewTeam()).start('watch --team later');
  await watch.stderr.shows('\n');
  watch.interrupt();
  expect((await watch.ended).stderr).toContain('does not exist yet');
});
