import { expectTypeOf, test } from 'vitest';
import {
  build,
  parseMessage,
  type InboxClient,
  type Payload,
  type ShutdownRequest,
  type Task,
  type TaskQueue,
  type TeamEvent,
  type TeamsError,
  type TeamWatcher,
} from '../../../src/index.js';

declare const inbox: InboxClient;
declare const tasks: TaskQueue;
declare const watcher: TeamWatcher;

test('a switch exhausts the union', () => {
  const payload = parseMessage('');
  switch (payload.type) {
    case 'shutdown_request':
      expectTypeOf(payload).toEqualTypeOf<ShutdownRequest>();
      break;
    case 'permission_response':
      if (payload.subtype === 'error') expectTypeOf(payload.error).toBeString();
      break;
    case 'text':
    case 'unknown':
    case 'task_assignment':
    case 'task_completed':
    case 'idle_notification':
    case 'shutdown_approved':
    case 'shutdown_rejected':
    case 'shutdown_response':
    case 'plan_approval_request':
    case 'plan_approval_response':
    case 'permission_request':
    case 'mode_set_request':
    case 'message':
    case 'broadcast':
    case 'teammate_terminated':
    case 'sandbox_permission_request':
    case 'sandbox_permission_response':
      break;
    default:
      expectTypeOf(payload).toBeNever();
  }
});

test('a message of an unknown kind has its own type, and fields to read', () => {
  const payload = parseMessage('');
  if (payload.type !== 'unknown') return;
  expectTypeOf(payload.value.type).toBeString();
  expectTypeOf(payload.value.detail).toBeUnknown();
});

test('a filter narrows the payload', async () => {
  expectTypeOf((await inbox.waitFor({ type: 'shutdown_request' })).payload).toEqualTypeOf<ShutdownRequest>();
  expectTypeOf((await inbox.waitFor({ from: 'bot' })).payload).toEqualTypeOf<Payload>();
  const [answer] = await inbox.read({ type: ['shutdown_approved', 'shutdown_rejected'] });
  expectTypeOf(answer?.payload.type).toEqualTypeOf<'shutdown_approved' | 'shutdown_rejected' | undefined>();
});

test('send takes only whole payloads', async () => {
  await inbox.send('bot', build.shutdownRequest({ from: 'team-lead', to: 'bot' }));
  // @ts-expect-error A shutdown request needs its id.
  await inbox.send('bot', { type: 'shutdown_request' });
});

test('createMany gives a task for each key', async () => {
  const made = await tasks.createMany([
    { key: 'a', subject: 'A' },
    { key: 'b', subject: 'B', blockedBy: ['a'] },
  ]);
  expectTypeOf(made).toEqualTypeOf<Record<'a' | 'b', Task>>();
});

test('each event has its own shape', async () => {
  watcher.on('task:updated', ({ previous }) => expectTypeOf(previous).toEqualTypeOf<Task>());
  watcher.on('error', (error) => expectTypeOf(error).toEqualTypeOf<TeamsError>());
  for await (const event of watcher) expectTypeOf(event).toEqualTypeOf<TeamEvent>();
});
