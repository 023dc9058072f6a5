// Runs one case of `small-heap.test.ts` against the built package, and prints how each of its calls ended.
import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { doctor, InboxClient, TaskQueue, TeamStore } from '../../../dist/index.js';

const [root, name] = process.argv.slice(2);
const store = new TeamStore({ root, fsync: false, onWarning: () => undefined });
await store.create('t');
await store.addMember('t', { name: 'bot' });
const tasks = new TaskQueue({ store, team: 't' });
const inbox = new InboxClient({ store, team: 't', name: 'bot' });
await tasks.create({ subject: 'first' });

const MB = 1e6;
const text = (megabytes, unit = 'x') => unit.repeat(megabytes * MB);
const doubled = (levels) => Array.from({ length: levels }).reduce((part) => [part, part], {});
const filled = (unit, count) => Buffer.alloc(Buffer.byteLength(unit) * count, unit);
function write(file, ...parts) {
  const path = join(root, file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, '');
  for (const part of parts) appendFileSync(path, part);
}
const INBOX = 'teams/t/inboxes/bot.json';
const MESSAGE = '{"from":"a","timestamp":"2026-01-01T00:00:00.000Z","read":false,"text":';
const task = (...parts) => write('tasks/t/1.json', '{"subject":"s",', ...parts, '}');
const config = (...parts) => write('teams/t/config.json', '{"name":"t",', ...parts, '}');
const examine = () => doctor({ store });
const useInbox = [() => inbox.read(), () => inbox.send('bot', 'hello'), examine];
const useTask = [() => tasks.get('1'), () => tasks.claim('1', 'bot'), examine];
const useConfig = [() => store.get('t'), () => store.addMember('t', { name: 'more' }), examine];
const after = (prepare, calls) => () => (prepare(), calls);
const storing = (value) => () => [
  () => tasks.complete('1', { result: value() }),
  () => tasks.update('1', { metadata: { value: value() } }),
  () => store.addMember('t', { name: 'more', prompt: '', value: value() }),
  () => inbox.send('bot', { type: 'unknown', value: { type: 'mine', value: value() } }),
];

const cases = {
  'texts of 300 MB': () => [
    () => tasks.create({ subject: text(300) }),
    () => tasks.create({ subject: 's', description: text(300) }),
    () => tasks.fail('1', { error: text(300) }),
    () => store.create('u', { description: text(300) }),
    () => inbox.send('bot', text(300)),
  ],
  'a value of 300 MB': storing(() => text(300)),
  'a value that grows sixfold as JSON': storing(() => text(35, '\0')),
  'nested shared references': storing(() => doubled(40)),
  'one text a million times': storing(() => Array(MB).fill(text(1))),
  'an array of a billion holes': storing(() => Array(1e9)),
  'many tasks with one large description': () => [
    () =>
      tasks.createMany(Array.from({ length: 500 }, (_, at) => ({ key: `k${at}`, subject: 's', description: text(1) }))),
  ],
  'an inbox of 6 MB of {}': after(() => write(INBOX, '[', filled('{},', 2 * MB), '{}]'), useInbox),
  'an inbox of 1 MB of {}': after(() => write(INBOX, '[', filled('{},', 333_333), '{}]'), useInbox),
  'a torn inbox of 1 MB of {}': after(() => write(INBOX, '[', filled('{},', 350_000)), useInbox),
  'an inbox of opening brackets': after(() => write(INBOX, filled('[', 30 * MB)), useInbox),
  'an entry that holds millions of {}': after(
    () => write(INBOX, `[${MESSAGE}"","more":[`, filled('{},', 6 * MB), '{}]}]'),
    useInbox,
  ),
  'a payload that holds millions of {}': after(
    () => write(INBOX, `[${MESSAGE}"{\\"type\\":\\"mine\\",\\"more\\":[`, filled('{},', 6 * MB), '{}]}"}]'),
    useInbox,
  ),
  'messages that are too large together': after(
    () => write(INBOX, '[', filled(`${MESSAGE}"€${text(1)}"},`, 150), '{}]'),
    useInbox.slice(0, 1),
  ),
  'a task that holds millions of {}': after(() => task('"more":[', filled('{},', 6 * MB), '{}]'), useTask),
  'a task of 150 MB': after(() => task('"description":"', filled('x', 150 * MB), '"'), useTask),
  'a task of 60 MB': after(() => task('"description":"', filled('x', 60 * MB), '"'), useTask),
  'a claim of a task of 66 MB': after(
    () => task('"description":"', filled('x', 66 * MB), '"'),
    [() => tasks.claimNext('bot', { filter: () => true })],
  ),
  'a config that holds millions of {}': after(() => config('"members":[', filled('{},', 6 * MB), '{}]'), useConfig),
  'a config of 200,000 empty members': after(() => config('"members":[', filled('{},', 200_000), '{}]'), useConfig),
  'a config of 60 MB': after(() => config('"members":[],"description":"', filled('x', 60 * MB), '"'), useConfig),
  'a task with a million wrong ids': after(() => task('"blocks":[', filled('null,', MB), '1]'), useTask),
  'tasks that are too large together': after(() => {
    for (let id = 1; id <= 30; id++)
      write(`tasks/t/${id}.json`, '{"subject":"s","description":"€', filled('x', 5 * MB), '"}');
  }, [() => tasks.list(), () => tasks.claimNext('bot', { filter: () => false })]),
  'an archive that is too large': async () => {
    await inbox.ack((await inbox.send('bot', 'hello')).id);
    await inbox.archive();
    const segment = readdirSync(root, { recursive: true }).find((file) => file.endsWith('.jsonl'));
    write(segment, filled(`{"v":1,"id":"a","entry":${MESSAGE}"€${text(1)}"}}\n`, 150));
    return [() => inbox.read({ archived: true })];
  },
  'a description of 40 MB': () => [
    () => tasks.update('1', { description: text(40) }),
    () => tasks.claimNext('bot'),
    () => tasks.complete('1', { result: doubled(12) }),
    () => tasks.list(),
  ],
};

const outcomes = [];
for (const call of await cases[name]()) {
  outcomes.push(
    await call().then(
      () => 'done',
      (error) => error.code ?? String(error),
    ),
  );
}
console.log(outcomes.join(' '));
