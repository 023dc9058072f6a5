import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { build, InboxClient, TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';

const blocks = [...readFileSync('docs/core.md', 'utf8').matchAll(/^```\w+\n(.*?)^```$/gms)].map(([, text]) => text);
const [opening, printed, echoBot] = blocks;

/** Runs a program in the checkout, where the package's name leads to its own build. */
function run(code, env) {
  const args = ['--input-type=module', '--eval', code];
  const running = promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } });
  onTestFinished(() => void running.child.kill());
  return running;
}

test('the opening program prints what the guide shows, and ends by itself', async () => {
  const folder = scratchFolder();
  expect(await run(opening, { TMPDIR: folder, TEMP: folder })).toEqual({ stdout: printed, stderr: '' });
});

test("the guide's bot answers, and leaves when it is asked to", async () => {
  const store = new TeamStore({ root: scratchFolder() });
  await store.create('review');
  await store.addMember('review', { name: 'bot' });
  const lead = new InboxClient({ store, team: 'review', name: 'team-lead' });
  await lead.send('bot', 'hello');
  await lead.send('bot', build.shutdownRequest({ from: 'team-lead', to: 'bot' }));

  await run(echoBot, { CLAUDE_CONFIG_DIR: store.root });

  expect(await lead.read()).toMatchObject([{ body: 'You said: hello' }, { payload: { type: 'shutdown_approved' } }]);
  await lead.close();
});
