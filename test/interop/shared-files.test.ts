import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { TeamWatcher } from '../../src/index.js';
import { say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { expectToFit, jsonAt } from './support/schema.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}.`);

describe.each(releases)('Claude Code $version and the SDK on the same files', (release) => {
  const { tell } = toolsOf(release);

  async function withAlice() {
    const sandbox = await createSandbox(release);
    const lead = await sandbox.startLead();
    await sandbox.spawn(lead);
    return { ...sandbox, lead };
  }

  test('append to one inbox and create tasks in one list at once, and nothing is lost, doubled or overwritten', async ({
    annotate,
  }) => {
    const { root, store, model, lead, inboxOf, warnings } = await withAlice();
    await store.addMember(lead.team, { name: 'sink' });
    const removed = [];
    const watcher = new TeamWatcher({ store, team: lead.team });
    watcher.on('message:removed', (event) => event.to === 'sink' && removed.push(event));
    watcher.on('task:removed', (event) => removed.push(event));
    onTestFinished(() => watcher.close());
    await watcher.start();
    const bodies = async () => (await inboxOf(lead.team, 'sink').read()).map(({ body }) => body);
    const subjects = async () => (await lead.tasks.list()).map(({ subject }) => subject);

    // 2.1.47 tries a lock once and then writes nothing, so its model makes such a call again. Current gets one call.
    let repeats = 0;
    const theirs = numbered('claude', 20);
    const calls = theirs.flatMap((text) => [
      [tell('sink', text), async () => (await bodies()).includes(text)],
      [use('TaskCreate', { subject: text, description: text }), async () => (await subjects()).includes(text)],
    ]);
    let [previous, isDone] = [undefined, false];
    async function next() {
      if (release.old && previous && !(await previous[1]())) repeats++;
      else previous = calls.shift();
      isDone = !previous;
      return previous?.[0] ?? say('Done');
    }
    model.on('Write a lot', ...Array(400).fill(next));
    await lead.inbox.send('alice', 'Write a lot');
    await model.hears('Write a lot');

    const ours = [];
    while (!isDone) {
      const text = `sdk-${ours.length}.`;
      await Promise.all([lead.inbox.send('sink', text), lead.tasks.create({ subject: text }), delay(20)]);
      ours.push(text);
    }
    await watcher.flush();

    for (const written of [await bodies(), await subjects()]) {
      expect(written.filter((text) => text.startsWith('claude'))).toEqual(theirs);
      expect(written.filter((text) => text.startsWith('sdk'))).toEqual(ours);
      const between = written.slice(written.indexOf(theirs[0]), written.indexOf(theirs.at(-1)));
      expect(between.some((text) => text.startsWith('sdk'))).toBe(true);
    }
    expect([removed, warnings]).toEqual([[], []]);
    for (const { id } of await lead.tasks.list()) expectToFit('task', jsonAt(root, 'tasks', lead.team, `${id}.json`));
    expectToFit('inbox', jsonAt(root, 'teams', lead.team, 'inboxes', 'sink.json'));
    expectToFit('teamConfig', jsonAt(root, 'teams', lead.team, 'config.json'));
    await annotate(`${ours.length} writes of each kind by the SDK; Claude Code repeated ${repeats} of its 40 calls`);
  });

  test('100 messages each reach the model once, in order', async () => {
    const { model, lead, emptied, warnings } = await withAlice();
    const texts = numbered('note', 100);
    for (let start = 0; start < texts.length; start += 20) {
      const batch = texts.slice(start, start + 20);
      if (release.old) {
        // It reads a batch and then marks the whole file read, so it would drop whatever came in between.
        await Promise.all(batch.map((text) => lead.inbox.send('alice', text)));
        await emptied(lead.team, 'alice');
      } else {
        for (const text of batch) await lead.inbox.send('alice', text).then(() => delay(30));
      }
    }
    await lead.waitForIdle();
    await lead.ask('alice', 'The end');

    expect((await model.hears('The end')).match(/note-\d+\./g)).toEqual(texts);
    expect(warnings).toEqual([]);
  });

  test("lists the SDK's tasks, and keeps their leases and results when it changes them", async () => {
    const { model, lead } = await withAlice();
    const { tasks } = lead;
    await tasks.createMany([
      { key: 'a', subject: 'Finished one' },
      { key: 'b', subject: 'Leased one', blockedBy: ['a'], metadata: { mine: 1 } },
      { key: 'c', subject: 'Waiting one', blockedBy: ['b'] },
    ]);
    await tasks.complete('1', { result: { lines: [1, null] } });
    const { lease } = await tasks.claim('2', 'team-lead', { leaseMs: 600_000 });

    const edit = (taskId) => use('TaskUpdate', { taskId, description: 'Edited', metadata: { theirs: 2 } });
    const script = model.on('Look at the tasks', use('TaskList', {}), edit('1'), edit('2'));
    await lead.ask('alice', 'Look at the tasks');

    expect((await script.results())[0]).toMatch(
      /#1 \[completed\] Finished one[^]*#2 \[in_progress\] Leased one[^]*#3 \[pending\] Waiting one.*blocked by #2/,
    );
    expect(await tasks.get('1')).toMatchObject({ description: 'Edited', result: { lines: [1, null] } });
    expect(await tasks.get('2')).toMatchObject({ description: 'Edited', lease, metadata: { mine: 1, theirs: 2 } });
  });

  test('a message from `user` arrives, and its answer comes back', async () => {
    const { store, model, lead, inboxOf } = await withAlice();
    const [user, guest] = ['user', 'guest'].map((name) => inboxOf(lead.team, name));
    for (const name of ['user', 'guest']) await store.addMember(lead.team, { name });
    const script = model.on(
      'From a person',
      tell('user', 'To the user'),
      tell('guest', 'To the guest'),
      say('Last words'),
    );
    await user.send('alice', 'From a person');

    expect(await model.hears('From a person')).toContain('teammate_id="user"');
    const [toUser] = await script.results(2);
    const [notice] = await until('the notice', async () => {
      const notices = await lead.inbox.read({ type: 'idle_notification' });
      return notices.length > 0 && notices;
    });
    expectToFit('inboxEntry', notice.raw);
    expectToFit('message', JSON.parse(notice.text));
    expect(await guest.read()).toMatchObject([{ body: 'To the guest' }]);
    if (release.old) return expect(await user.read()).toMatchObject([{ from: 'alice', body: 'To the user' }]);
    expect(toUser).toContain("No agent named 'user'");
    expect(await user.read()).toEqual([]);
    expect(notice.payload.result).toBe('Last words');
  });
});
