import { describe, expect, it } from 'vitest';
import { parseInbox } from '../../src/files/inbox/inbox-parse.js';
import { diffConfig, diffInbox, diffTask } from '../../src/files/state-diff.js';

const team = 'review';

describe('the difference between two states of an inbox', () => {
  const timestamp = '2026-01-01T00:00:00.000Z';
  const entry = (id, fields = {}) => ({ from: 'bob', text: id, timestamp, msg_id: id, read: false, ...fields });
  const inbox = (entries, previous?) =>
    entries && parseInbox('alice.json', Buffer.from(JSON.stringify(entries, null, 2)), previous);

  /** The watcher's snapshots share the entries that did not change, which must not affect the events. */
  function changes(entriesBefore, entriesAfter) {
    const before = inbox(entriesBefore);
    const events = diffInbox(team, 'alice', before, inbox(entriesAfter));
    expect(diffInbox(team, 'alice', before, inbox(entriesAfter, before))).toEqual(events);
    return events.map(({ type, message }) => `${type} ${message.body}`);
  }

  it('is empty when nothing changed', () => {
    expect(changes([entry('a'), entry('b')], [entry('a'), entry('b')])).toEqual([]);
  });

  it('names the team, the recipient and the message', () => {
    expect(diffInbox(team, 'alice', undefined, inbox([entry('a')]))).toEqual([
      { type: 'message', team, to: 'alice', message: expect.objectContaining({ id: 'a', from: 'bob', body: 'a' }) },
    ]);
  });

  it('treats a missing inbox as empty', () => {
    expect(changes(undefined, [entry('a')])).toEqual(['message a']);
    expect(changes([entry('a')], undefined)).toEqual(['message:removed a']);
  });

  it('lists the removals first, and then the rest in file order', () => {
    const before = [entry('kept'), entry('a'), entry('b'), entry('c')];
    const after = [entry('kept'), entry('d'), entry('b', { read: true })];
    expect(changes(before, after)).toEqual(['message:removed a', 'message:removed c', 'message d', 'message:read b']);
  });

  it('reports both the arrival and the reading of a message that is first seen as read', () => {
    expect(changes([], [entry('a', { read: true })])).toEqual(['message a', 'message:read a']);
  });

  it('does not report a message as read twice', () => {
    expect(changes([entry('a'), entry('b', { read: true })], [entry('b', { read: true })])).toEqual([
      'message:removed a',
    ]);
  });

  it('reports a resend under the same id as a new message', () => {
    const resent = entry('a', { timestamp: '2026-01-01T00:00:05.000Z' });
    expect(changes([entry('a')], [resent])).toEqual(['message:removed a', 'message a']);
  });

  it('counts each of two entries with one id', () => {
    expect(changes([entry('a')], [entry('a'), entry('a')])).toEqual(['message a']);
    expect(changes([entry('a'), entry('a')], [entry('a')])).toEqual(['message:removed a']);
  });

  it('counts each of two identical messages with no id', () => {
    const plain = { from: 'bob', text: 'hello', timestamp, read: false };
    expect(changes([plain], [plain, plain])).toEqual(['message hello']);
  });

  it('ignores entries that are not messages', () => {
    expect(changes([null, entry('a')], [entry('a'), 7, {}])).toEqual([]);
  });
});

describe('the difference between two states of a task', () => {
  const pending = { id: '1', subject: 'Review', description: '', status: 'pending', blocks: [], blockedBy: [] };
  const completed = { ...pending, status: 'completed' };

  it('is empty for an equal task, and for one that never existed', () => {
    expect(diffTask(team, pending, structuredClone(pending), 0, () => undefined)).toMatchObject([]);
    expect(diffTask(team, undefined, undefined, 0, () => undefined)).toMatchObject([]);
  });

  it('reports a new task, and a removed task as it last was', () => {
    expect(diffTask(team, undefined, pending, 0, () => undefined)).toMatchObject([
      { type: 'task:created', team, task: pending },
    ]);
    expect(diffTask(team, completed, undefined, 0, () => undefined)).toMatchObject([
      { type: 'task:removed', team, task: completed },
    ]);
  });

  it('reports a completion after the update or the creation that shows it', () => {
    const completion = { type: 'task:completed', team, task: completed };
    expect(diffTask(team, pending, completed, 0, () => undefined)).toMatchObject([
      { type: 'task:updated', team, task: completed, previous: pending },
      completion,
    ]);
    expect(diffTask(team, undefined, completed, 0, () => undefined)).toMatchObject([
      { type: 'task:created', team, task: completed },
      completion,
    ]);
  });

  it('does not report a second completion when a completed task is edited', () => {
    const task = { ...completed, blocks: ['2'] };
    expect(diffTask(team, completed, task, 0, () => undefined)).toMatchObject([
      { type: 'task:updated', team, task, previous: completed },
    ]);
  });
});

describe('the difference between two states of a config', () => {
  const [alice, bob] = [{ name: 'alice' }, { name: 'bob' }];
  const config = (members, fields = {}) => ({ name: team, createdAt: 1, members, ...fields });
  const joined = (member) => ({ type: 'member:joined', team, member });
  const left = (member) => ({ type: 'member:left', team, member });
  const nothing = { additions: [], removals: [] };

  it('is empty when the members are only reordered', () => {
    expect(diffConfig(team, config([alice, bob]), config([{ ...bob }, { ...alice }]))).toEqual(nothing);
  });

  it('reports a new team before its members, and a deleted team after them', () => {
    const state = config([alice]);
    expect(diffConfig(team, undefined, state)).toEqual({
      additions: [{ type: 'team:created', team, config: state }, joined(alice)],
      removals: [],
    });
    expect(diffConfig(team, state, undefined)).toEqual({
      additions: [],
      removals: [left(alice), { type: 'team:deleted', team, config: state }],
    });
  });

  it('keeps those who left apart from those who joined or changed', () => {
    const [active, carol] = [{ ...alice, isActive: true }, { name: 'carol' }];
    expect(diffConfig(team, config([alice, bob]), config([active, carol]))).toEqual({
      additions: [{ type: 'member:updated', team, member: active, previous: alice }, joined(carol)],
      removals: [left(bob)],
    });
  });

  it('reports a name that is listed twice only once', () => {
    expect(diffConfig(team, config([]), config([alice, alice])).additions).toEqual([joined(alice)]);
  });

  it('ends a team before it starts the one that replaced it between two reads', () => {
    const [first, second] = [config([alice]), config([alice], { createdAt: 2 })];
    expect(diffConfig(team, first, second)).toEqual({
      additions: [
        left(alice),
        { type: 'team:deleted', team, config: first },
        { type: 'team:created', team, config: second },
        joined(alice),
      ],
      removals: [],
    });
  });

  it('does not take a team for a new one when only one state has a creation time', () => {
    expect(diffConfig(team, config([alice], { createdAt: undefined }), config([alice]))).toEqual(nothing);
  });
});
