import { expect, test } from 'vitest';
import { parseHookPayload } from '../../src/hooks/index.js';

const completed = { hook_event_name: 'TaskCompleted', task_id: 'task-001', task_subject: 'Ship' };

test.each([
  completed,
  { ...completed, hook_event_name: 'TaskCreated' },
  { hook_event_name: 'TeammateIdle', teammate_name: 'alice', team_name: 'review' },
])('$hook_event_name needs only its name and its own fields', (payload) => {
  expect(parseHookPayload(JSON.stringify(payload))).toEqual(payload);
});

test('fields from a later Claude Code are kept, and a null is absent', () => {
  const text = JSON.stringify({ ...completed, permission_mode: 'default', team_name: null });
  expect(parseHookPayload(text)).toStrictEqual({ ...completed, permission_mode: 'default' });
});

test('a byte-order mark and CRLF read like the clean payload', () => {
  expect(parseHookPayload(`\uFEFF${JSON.stringify(completed, null, 2).replaceAll('\n', '\r\n')}`)).toEqual(completed);
});

test.each([
  ['', /is empty/],
  ['{"hook_event_name":', /is not JSON/],
  ['[]', /not a JSON object/],
  ['null', /not a JSON object/],
  ['{}', /has no hook_event_name/],
  ['{"hook_event_name":"Stop"}', /is for "Stop"/],
  ['{"hook_event_name":"TaskCompleted","task_id":"1"}', /TaskCompleted needs a string in: task_subject/],
  ['{"hook_event_name":"TeammateIdle","teammate_name":7,"team_name":7}', /teammate_name, team_name/],
])('%j is refused with its fault named', (text, message) => {
  expect(() => parseHookPayload(text)).toThrow(
    expect.objectContaining({ code: 'INVALID_INPUT', message: expect.stringMatching(message) }),
  );
});
