import { describe, expect, it } from 'vitest';
import { build, parseMessage } from '../../../src/index.js';
import { structuredMessageSchema } from '../../../src/protocol/messages/message-schema.js';
import { encodeMessage, requestIdOf } from '../../../src/protocol/messages/parse-message.js';
import { withCode } from '../../support/worlds.js';

const built = [
  build.taskAssignment({ taskId: '1', subject: 'one', assignedBy: 'team-lead' }),
  build.taskCompleted({ taskId: '1', from: 'bot' }),
  build.idleNotification({ from: 'bot' }),
  build.shutdownRequest({ from: 'team-lead', to: 'bot' }),
  build.shutdownApproved({ requestId: 'r', from: 'bot' }),
  build.shutdownRejected({ requestId: 'r', from: 'bot', reason: 'busy' }),
  build.planApprovalRequest({ from: 'bot', team: 'crew', planContent: 'plan' }),
  build.planApprovalResponse({ requestId: 'r', approved: false, feedback: 'no' }),
  build.permissionRequest({ from: 'bot', toolName: 'Bash' }),
  build.permissionAllowed({ requestId: 'r', input: { command: 'ls' } }),
  build.permissionDenied({ requestId: 'r', reason: 'no' }),
  build.modeSetRequest({ mode: 'plan', from: 'team-lead' }),
];

describe('builders', () => {
  it.each(built)('make a $type that parses back to itself', (message) => {
    expect(structuredMessageSchema.safeParse(message).success).toBe(true);
    expect(parseMessage(JSON.stringify(message))).toStrictEqual(message);
  });

  it("give request ids in Claude Code's form, and never the same one twice", () => {
    const requestIds = Array.from({ length: 100 }, () => build.shutdownRequest({ from: 'a', to: 'bot' }).requestId);
    expect(new Set(requestIds).size).toBe(100);
    expect(requestIds[0]).toMatch(/^shutdown-\d{13}@bot$/);
    expect(requestIdOf(built[6])).toMatch(/^plan_approval-\d{13}@bot@crew$/);
    expect(requestIdOf(built[10])).toBe('r');
  });

  it('refuse to put a missing name into a request id', () => {
    expect(() => build.shutdownRequest({ from: 'team-lead' })).toThrow('The `to` of a shutdown request must be a name');
    expect(() => build.planApprovalRequest({ from: 'bot', planContent: 'plan' })).toThrow('The `team` of a plan');
  });
});

describe('parseMessage', () => {
  it.each(['hello', '', '{', '[1]', '42', 'null', '{"no":"type"}', '{"type":7}'])('reads %j as text', (text) => {
    expect(parseMessage(text)).toEqual({ type: 'text', text });
  });

  it.each([
    { type: 'brand_new', field: 1 },
    { type: 'shutdown_request' },
    { type: 'permission_response', requestId: 'r', approved: true },
    { type: 'text', text: 'not a type on the wire' },
  ])('keeps the value of a new or broken $type', (value) => {
    expect(parseMessage(JSON.stringify(value))).toEqual({ type: 'unknown', value });
  });

  it('keeps unknown fields, and takes null for absent', () => {
    const text = '{"type":"shutdown_request","requestId":"r","reason":null,"extra":1}';
    expect(parseMessage(text)).toStrictEqual({ type: 'shutdown_request', requestId: 'r', extra: 1 });
  });
});

describe('encodeMessage', () => {
  it.each(['', ' \n', '\uFEFF'])('wraps a string that would read as an order, also after %j', (prefix) => {
    const text = prefix + JSON.stringify(built[3]);
    expect(parseMessage(encodeMessage(text, 64))).toEqual({ type: 'message', content: text });
  });

  it('refuses a payload with a broken body, and names the field', () => {
    expect(() => encodeMessage({ type: 'shutdown_request' }, 64)).toThrow(withCode('INVALID_INPUT', /requestId/));
  });

  it.each([NaN, 1n, new Map(), () => 1])('refuses %s, which JSON would lose', (bad) => {
    const payload = { type: 'unknown', value: { type: 'mine', bad } };
    expect(() => encodeMessage(payload, 64)).toThrow(withCode('INVALID_INPUT', /"bad"/));
  });
});
