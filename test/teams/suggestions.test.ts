import { expect, test } from 'vitest';
import { requireTeammate } from '../../src/protocol/members.js';
import { memberOf } from '../../src/teams/roster-edits.js';

const members = [
  { name: 'team-lead', agentType: 'team-lead' },
  { name: 'alice', agentType: 'Reviewer' },
  { name: 'reviewer2', agentType: 'tester' },
];
const config = { name: 'review', members };

test.each([
  ['a member', (name) => memberOf(config, name)],
  ['a teammate', (name) => requireTeammate(config, 'team-lead', name)],
])('%s that is not found is suggested by its type and by its name', (_, find) => {
  expect(() => find('reviewer')).toThrow('Did you mean "alice" (of type "Reviewer") or "reviewer2"?');
  expect(() => find('alise')).toThrow('Did you mean "alice"?');
});
