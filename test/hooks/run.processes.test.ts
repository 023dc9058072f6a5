import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

const idle = JSON.stringify({ hook_event_name: 'TeammateIdle', teammate_name: 'alice', team_name: 'review' });

function hook(gate, input) {
  const program = `require('agent-teams-sdk/hooks').runHook({ TeammateIdle: ${gate} })`;
  return spawnSync(process.execPath, ['-e', program], { input, encoding: 'utf8' });
}

test('a block exits 2 with the whole reason, even if the gate left a timer running', () => {
  const { status, stderr } = hook(`() => (setInterval(() => {}, 1000), { block: 'é'.repeat(200000) })`, idle);
  expect(status).toBe(2);
  expect(stderr).toBe(`${'é'.repeat(200_000)}\n`);
});

test('a pass exits 0 in silence', () => {
  expect(hook('() => {}', idle)).toMatchObject({ status: 0, stdout: '', stderr: '' });
});

test('a payload saved as UTF-16 is read', () => {
  const outcome = hook('(payload) => ({ block: payload.teammate_name })', Buffer.from(`\uFEFF${idle}`, 'utf16le'));
  expect(outcome).toMatchObject({ status: 2, stderr: 'alice\n' });
});

test('an empty stdin exits 1 with one line', () => {
  expect(hook(`() => ({ block: 'no' })`, '')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^.*empty.*\n$/),
  });
});
