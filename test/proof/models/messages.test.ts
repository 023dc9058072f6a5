import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InboxClient } from '../../../src/index.js';
import { structuredMessageSchema } from '../../../src/protocol/messages/message-schema.js';
import { parseMessage } from '../../../src/protocol/messages/parse-message.js';
import { generations } from '../../testing/support.js';
import { runs, simulatedTeam } from '../seeds.js';

// Any UTF-16 at all, lone surrogates too, and what JSON has to escape.
const unit = fc.oneof(
  fc.constantFrom(...'"\\{}[],:\n\0\u2028\ufeffa é'),
  fc.nat(0xffff).map((code) => String.fromCharCode(code)),
);
const text = fc.string({ unit });
const json = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value)));
const record = fc.dictionary(fc.string(), json, { maxKeys: 3, noNullPrototype: true });
const list = fc.array(json, { maxLength: 2 });
const texts = (...names) => Object.fromEntries(names.map((name) => [name, text]));
const shape = (type, required, optional = {}) => [
  type,
  fc.record(
    { type: fc.constant(type), ...required, ...optional, newField: text },
    { requiredKeys: ['type', ...Object.keys(required)], noNullPrototype: true },
  ),
];

const shapes = [
  shape('task_assignment', texts('taskId', 'subject'), texts('description', 'assignedBy', 'timestamp')),
  shape('idle_notification', texts('from'), texts('timestamp', 'idleReason', 'summary', 'result', 'failureReason')),
  shape('shutdown_request', texts('requestId'), texts('from', 'reason', 'timestamp')),
  shape('shutdown_approved', texts('requestId'), texts('from', 'timestamp', 'paneId', 'backendType')),
  shape('shutdown_rejected', texts('requestId'), texts('from', 'reason', 'timestamp')),
  shape('shutdown_response', { requestId: text, approve: fc.boolean() }, texts('reason', 'content')),
  shape('shutdown_response', { request_id: text, approve: fc.boolean() }),
  shape('plan_approval_request', texts('requestId', 'planContent'), texts('from', 'timestamp', 'planFilePath')),
  shape(
    'plan_approval_response',
    { requestId: text, approved: fc.boolean() },
    texts('feedback', 'permissionMode', 'timestamp'),
  ),
  shape(
    'permission_request',
    { ...texts('request_id', 'tool_name'), input: record },
    { ...texts('agent_id', 'tool_use_id', 'description'), permission_suggestions: list },
  ),
  shape(
    'permission_response',
    { request_id: text, subtype: fc.constant('success') },
    { response: fc.record({ updated_input: record, permission_updates: list }) },
  ),
  shape('permission_response', { ...texts('request_id', 'error'), subtype: fc.constant('error') }),
  shape('mode_set_request', texts('mode'), texts('from')),
  shape('message', texts('content'), texts('summary')),
  shape('broadcast', texts('content'), texts('summary')),
  shape('task_completed', texts('taskId'), texts('from', 'taskSubject', 'timestamp')),
  shape('teammate_terminated', texts('message')),
  shape('sandbox_permission_request', texts('requestId')),
  shape('sandbox_permission_response', texts('requestId')),
];
const structured = fc.oneof(...shapes.map(([, payload]) => payload));

/** Sends through the SDK, lets Claude Code rewrite the file, and reads with another store. */
async function roundTrip(message, generation) {
  await using fake = await simulatedTeam(1, { generation });
  await new InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', message);
  await fake.lead.send('alice', 'another');
  const [read] = await new InboxClient({ store: fake.openStore(), team: fake.team, name: 'alice' }).read();
  const [delivered] = await fake.member('alice').deliver();
  expect(delivered.text).toBe(read.text);
  return read;
}

test('every type of message has a shape here', () => {
  const typesOf = (schema) => schema.options?.flatMap(typesOf) ?? [schema.shape.type.value];
  expect(new Set(shapes.map(([type]) => type))).toEqual(new Set(typesOf(structuredMessageSchema)));
});

test.each([
  ...shapes,
  ['unknown', fc.record({ type: fc.constant('unknown'), value: shape('my_own', { data: json })[1] })],
])('%s comes back from an inbox as it was sent', (_, payloads) =>
  fc.assert(
    fc.asyncProperty(payloads, fc.constantFrom(...generations), async (payload, generation) => {
      expect((await roundTrip(payload, generation)).payload).toEqual(payload);
    }),
    runs(15),
  ),
);

test('a string comes back as it was sent, and never as an order', () => {
  const disguised = fc
    .tuple(fc.constantFrom('', ' ', '\ufeff', '\u00a0\n'), structured)
    .map(([lead, payload]) => lead + JSON.stringify(payload));
  return fc.assert(
    fc.asyncProperty(fc.oneof(text, disguised), async (sent) => {
      const { body, payload } = await roundTrip(sent, 'current');
      expect(body).toBe(sent);
      expect(['text', 'message']).toContain(payload.type);
    }),
    runs(150),
  );
});

test('parseMessage never throws, keeps what it cannot read, and gives a type only to a body that has it', () => {
  const whole = structured.map((payload) => JSON.stringify(payload));
  const spliced = fc.tuple(whole, fc.nat(), fc.nat(3), text).map(([sent, at, gone, added]) => {
    return sent.slice(0, at % sent.length) + added + sent.slice((at % sent.length) + gone);
  });
  const mistyped = fc.tuple(structured, fc.nat(), json).map(([payload, at, value]) => {
    const keys = Object.keys(payload);
    return JSON.stringify({ ...payload, [keys[at % keys.length]]: value });
  });
  const odd = ['text', 'unknown', '__proto__', 'constructor'].map((type) => JSON.stringify({ type }));
  const deep = `{"type":"permission_request","request_id":"r","tool_name":"t","input":{"a":${'['.repeat(1e5)}${']'.repeat(1e5)}}}`;
  expect(parseMessage(deep).type).toBe('permission_request');
  const kinds = new Set();
  fc.assert(
    fc.property(fc.oneof(text, fc.json(), whole, spliced, mistyped, fc.constantFrom(...odd)), (sent) => {
      const payload = parseMessage(sent);
      kinds.add(payload.type);
      if (payload.type === 'text') expect(payload.text).toBe(sent);
      else if (payload.type === 'unknown')
        expect(JSON.stringify(payload.value)).toBe(JSON.stringify(JSON.parse(sent.trim())));
      else {
        expect(structuredMessageSchema.safeParse(payload).error).toBeUndefined();
        expect(JSON.parse(sent.trim())).toMatchObject(payload);
      }
    }),
    runs(5000),
  );
  expect(kinds).toEqual(new Set(['text', 'unknown', ...shapes.map(([type]) => type)]));
});
