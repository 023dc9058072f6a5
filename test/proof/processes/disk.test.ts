import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { InboxClient, TaskQueue } from '../../../src/index.js';
import { seededRandom } from '../../../src/testing/seeded-random.js';
import { fakeTeam, inboxPath } from '../../testing/support.js';
import { compile, start } from './processes.js';

const pathsIn = (root) => readdirSync(root, { recursive: true }).map((name) => join(root, name));

test('50 writers killed with SIGKILL leave no damaged file, and lose nothing that they were told was written', async () => {
  const fake = await fakeTeam({ onDisk: true, bots: ['bot'] });
  const { root, team } = fake;
  const program = await compile('writer');
  const random = seededRandom(1);
  const told = { message: [], task: [], warning: [] };
  const launch = (round) => {
    const writer = start(program, [root, team, String(round)]);
    return { ...writer, ready: writer.next(), output: text(writer.child.stdout) };
  };
  let killedWithLock = 0;
  let upcoming = launch(0);
  for (let round = 0; round < 50; round++) {
    const { child, closed, next, ready, output } = upcoming;
    // Starting Node is most of a round, so the next one starts up meanwhile.
    if (round < 49) upcoming = launch(round + 1);
    await ready;
    child.send('go');
    await next();
    await setTimeout(random() * 10);
    child.kill('SIGKILL');
    expect((await closed)[1]).toBe('SIGKILL');
    for (const [, kind, id] of (await output).matchAll(/(\w+) (.*)\n/g)) told[kind].push(id);

    for (const path of pathsIn(root).filter((each) => each.endsWith('.json'))) JSON.parse(readFileSync(path, 'utf8'));
    const store = fake.openStore();
    const ids = (await new InboxClient({ store, team, name: 'bot' }).read({ archived: true })).map(({ id }) => id);
    expect(ids).toEqual([...new Set(ids)]);
    expect(told.message.filter((id) => !ids.includes(id))).toEqual([]);
    const subjects = (await new TaskQueue({ store, team }).list()).map(({ subject }) => subject);
    expect(told.task.filter((id) => !subjects.includes(id))).toEqual([]);

    // As if a minute had passed: the next writer breaks the dead one's lock without a wait of ten seconds.
    const leftovers = pathsIn(root).filter((path) => /[^/\\]\.lock$|\.tmp\.sdk-/.test(path));
    for (const path of leftovers) utimesSync(path, new Date(Date.now() - 60_000), new Date(Date.now() - 60_000));
    if (leftovers.some((path) => path.endsWith('.lock'))) killedWithLock++;
  }
  expect(fake.warnings).toEqual([]);
  expect(killedWithLock).toBeGreaterThan(0);
  expect(new Set(told.warning)).toEqual(new Set(['STALE_LOCK']));
}, 600_000);

test.skipIf(process.platform === 'win32').each([true, false])(
  'a short write under ulimit -f is IO_ERROR and leaves the old file whole, with fsync %s',
  async (fsync) => {
    const fake = await fakeTeam({ onDisk: true, messages: [{ to: 'alice', text: 'old' }] });
    const path = inboxPath(fake, 'alice');
    const before = readFileSync(path);
    const command = [process.execPath, await compile('big-send'), fake.root, fake.team, String(fsync)];
    const sendUnder = (limit) =>
      execFileSync('sh', ['-c', `ulimit -f ${limit} && exec "$@"`, 'sh', ...command], { encoding: 'utf8' });
    expect(sendUnder(16)).toBe('IO_ERROR\n');
    expect(readFileSync(path)).toEqual(before);
    expect(readdirSync(dirname(path))).toEqual(['alice.json']);
    expect(sendUnder(1000)).toBe('sent\n');
  },
);
