import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isIdle, mayDropSends } from '../../../../src/agents/lead/engine/activity.js';
import { step } from '../../../../src/agents/lead/engine/step.js';
import { toMessage } from '../../../../src/protocol/envelope.js';
import { askSeveral, QUESTIONS } from '../../support/questions.js';

const HOUR = 3_600_000;
const NEWER = { msgV: 1 };

/** A lead's state, and a teammate `alice` whom the test plays. Each of her moves is followed by one reading. */
function game(entry: object = { backendType: 'tmux' }, marks: object = NEWER) {
  let [state, now, writes, ids] = [[], 1000, 0, 0];
  let [alice, unread, modifiedAt] = [{ name: 'alice', joinedAt: 1, ...entry }, [], 0];
  const [ends, asked] = [[], []];
  const messageOf = (text, fields, id = `m${++ids}`) =>
    toMessage(id, { from: 'alice', text, timestamp: new Date(now).toISOString(), ...fields });
  const write = (messages) => ([unread, modifiedAt, writes] = [messages, now, writes + 1]);
  function look(...mail) {
    const config = { name: 'review', members: [{ name: 'team-lead' }, ...(alice ? [alice] : [])] };
    const inbox = { messages: unread, stamp: `write ${writes}`, modifiedAt };
    const next = step(state, { mail, config, readings: new Map([['alice', { sent: [], history: [], inbox }]]) }, now++);
    state = next.state;
    ends.push(...next.effects.filter(({ type }) => type === 'answer' || type === 'reject'));
    for (const { type, id, text } of next.effects) {
      if (type === 'send') write([...unread, messageOf(text, {}, id)]);
      if (type === 'send' || type === 'read-again') look();
    }
  }
  const moves = {
    ask() {
      if (!state[0]) return;
      asked.push(`q${++ids}`);
      state = [{ ...state[0], questions: [...state[0].questions, { id: asked.at(-1), text: '?', stage: 'waiting' }] }];
      look();
    },
    mail: () => (write([...unread, messageOf('Work', {})]), look()),
    take: () => (write([]), look()),
    say: (text = 'words') => look(messageOf(text, marks)),
    end: (result) => look(messageOf(JSON.stringify({ type: 'idle_notification', from: 'alice', result }), marks)),
    wait: (ms = 3000) => ((now += Number(ms)), look()),
    active: () => ((alice &&= { ...alice, isActive: true }), look()),
    inactive: () => ((alice &&= { ...alice, isActive: false }), look()),
    leave: () => ((alice = undefined), look()),
    rejoin: () => ((alice = { name: 'alice', joinedAt: now, ...entry }), look()),
  };
  look();
  const play = (script) => {
    for (const [move, argument] of script.split(', ').map((one) => one.split(' '))) moves[move](argument);
    return { teammate: state[0], ends: ends.map(({ text, code }) => text ?? code), endedIds: ends.map(({ id }) => id) };
  };
  return { play, asked };
}

test.each([
  ['the first message of the turn', 'ask, take, say yes, say no, end no'],
  ["the turn's result, if it sent no message", 'ask, take, end yes'],
  ['not from a turn that ended before the delivery', 'mail, take, ask, say no, end no, take, end yes'],
  ['not from the turn that the question queued behind', 'mail, take, ask, take, say no, end no, end yes'],
  ['from a queued turn that is slow and shows nothing', 'mail, take, ask, take, end no, wait 600000, end yes'],
  ['not from a turn that nobody saw begin', 'ask, say no, end no, take, end yes'],
  ['a message that just beat the delivery to the disk', 'ask, say yes, take, end no'],
  ['not a message from long before the delivery', 'ask, say no, wait, take, end yes'],
  ['from a turn that ended before its delivery showed, once nothing follows', 'ask, end yes, take, wait'],
  ['from the last turn, if the queued turn never shows', 'mail, take, ask, take, end yes, inactive, wait'],
  ['found after a rewrite of the empty inbox', 'take, ask, take, say yes, end no, wait'],
  ['found if the rewrite is given up on in the middle of the turn', 'take, ask, take, wait, say yes, end no'],
  ['waited for as long as the teammate is active', `ask, take, active, wait ${HOUR}, end yes`],
])('the answer is %s', (_, script) => {
  const { ends, teammate } = game().play(script);
  expect([ends, isIdle(teammate)]).toEqual([['yes'], true]);
});

test('a question that is taken and then dropped ends in an error', () => {
  const { play } = game();
  expect(play('ask, take, wait 600000').ends).toEqual([]);
  expect(play(`wait ${HOUR}`).ends).toEqual(['TURN_FAILED']);
});

test('any number of deliveries during a turn make one more turn', () => {
  const { play } = game();
  expect(isIdle(play('mail, take, mail, take, mail, take, end').teammate)).toBe(false);
  expect(isIdle(play('end').teammate)).toBe(true);
});

test.each(['active', 'inactive'])('older Claude Code that is listed as %s is not believed', (flag) => {
  const { play } = game({ backendType: 'tmux' }, {});
  expect(isIdle(play(`mail, take, mail, take, end, ${flag}, wait 9000`).teammate)).toBe(false);
  expect(isIdle(play('wait 60000').teammate)).toBe(true);
});

test.each([
  ['Claude Code that has not written yet', { backendType: 'tmux' }, {}, 'wait', true],
  ['Claude Code 2.1.47', { backendType: 'tmux' }, {}, 'say', true],
  ['Claude Code in whose name the SDK wrote', { backendType: 'tmux' }, { msgV: 1, messageId: 'x' }, 'say', true],
  ['Claude Code with no backend on the roster', { isActive: true }, {}, 'wait', true],
  ['newer Claude Code', { backendType: 'tmux' }, NEWER, 'say, wait', false],
  ['the successor of newer Claude Code', { backendType: 'tmux' }, NEWER, 'say, rejoin', true],
])('whether %s may drop its sends', (_, entry, marks, script, expected) => {
  expect(mayDropSends(game(entry, marks).play(script).teammate)).toBe(expected);
});

test('a teammate who is idle or gone has no open question, and each question ends once', () => {
  const entries = fc.constantFrom({ backendType: 'tmux' }, {}, { agentTeamsSdk: { process: { pid: 1 } } });
  const usual = ['ask', 'ask', 'mail', 'take', 'take', 'say', 'end', 'end', 'wait', 'active', 'inactive'];
  const moves = fc.array(fc.constantFrom(...usual, ...usual, `wait ${HOUR}`, 'leave', 'rejoin'), { size: 'medium' });
  const property = fc.property(entries, fc.constantFrom({}, NEWER), moves, (entry, marks, script) => {
    const { play, asked } = game(entry, marks);
    for (const move of [...script, 'leave']) {
      const { teammate, endedIds } = play(move);
      if (!teammate || isIdle(teammate)) expect(endedIds).toEqual(asked);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([2, 41, 95])('each of several questions to a stand-in gets its own answer, with seed %i', async (seed) => {
  expect(await askSeveral(seed, 'current')).toEqual(QUESTIONS.map((text) => `re: ${text}`));
});
