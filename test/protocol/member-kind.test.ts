import { expect, test } from 'vitest';
import { isLeadNotPolling, memberKind, NO_CLAUDE_CODE_BACKEND } from '../../src/protocol/member-kind.js';

const recorded = { agentTeamsSdk: { process: { pid: 1 } } };
const entry = (name, fields) => ({ name, agentId: `${name}@review`, ...fields });
const team = ({ lead, alice, ...fields } = {}) => ({
  name: 'review',
  members: [entry('team-lead', lead), entry('alice', alice)],
  ...fields,
});

test.each([
  ['in a pane', { tmuxPaneId: '%1' }, 'claude-code'],
  ...['in-process', 'tmux', 'iterm2'].map((type) => [`on ${type}`, { backendType: type }, 'claude-code']),
  ['that a TeamLead spawned', { backendType: 'tmux', ...recorded }, 'claude-code'],
  ['that records its process', { tmuxPaneId: '', ...recorded }, 'bot'],
  ['whose record is damaged', { agentTeamsSdk: { process: 'none' } }, 'other-program'],
  ['on a backend of another tool', { backendType: 'docker' }, 'other-program'],
  ['with nothing but a name', {}, 'other-program'],
])('a teammate %s has its kind', (_, alice, kind) => {
  expect(memberKind(team({ alice }), 'alice')).toBe(kind);
});

test.each([
  ['with a backend', { lead: { backendType: 'in-process' }, agentTeamsSdk: { v: 1 } }, 'claude-code'],
  ['with only a session id', { leadSessionId: 'abc' }, 'claude-code'],
  ['of a team that the SDK made', { leadSessionId: 'abc', agentTeamsSdk: { v: 1 } }, 'other-program'],
  ['whose backend was cleared', { lead: NO_CLAUDE_CODE_BACKEND, agentTeamsSdk: { v: 1 } }, 'other-program'],
  ['that nobody has marked', {}, 'unknown'],
])('a lead %s has its kind', (_, fields, kind) => {
  expect(memberKind(team(fields), 'team-lead')).toBe(kind);
});

test.each([team(), undefined])('off the roster, only the user has a known kind', (config) => {
  expect(memberKind(config, 'user')).toBe('user');
  expect(memberKind(config, 'bob')).toBe('unknown');
});

test("a bot that joined under the user's name is a bot", () => {
  expect(memberKind(team({ members: [entry('user', recorded)] }), 'user')).toBe('bot');
  expect(memberKind(team({ members: [entry('user')] }), 'user')).toBe('user');
});

test("the lead of a session's team does not poll until it has a Claude Code teammate", () => {
  const session = { name: 'session-1234', lead: { backendType: 'in-process' } };
  expect(isLeadNotPolling(team({ ...session, alice: recorded }), 'team-lead')).toBe(true);
  expect(isLeadNotPolling(team({ ...session, alice: { backendType: 'tmux' } }), 'team-lead')).toBe(false);
  expect(isLeadNotPolling(team(session), 'alice')).toBe(false);
  expect(isLeadNotPolling(team({ ...session, name: 'review' }), 'team-lead')).toBe(false);
  expect(isLeadNotPolling(team({ ...session, lead: {} }), 'team-lead')).toBe(false);
});
