// A program that uses the built package, and reports which locks were held when zod was loaded.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [scenario, root] = process.argv.slice(2);

// zod sets this global as it loads.
let locksAtLoad;
Object.defineProperty(globalThis, '__zod_globalConfig', {
  configurable: true,
  set(value) {
    locksAtLoad = readdirSync(root, { recursive: true }).filter((path) => /\.(json|lock)\.lock$/.test(path));
    Object.defineProperty(globalThis, '__zod_globalConfig', { value });
  },
});

const sdk = await import('agent-teams-sdk');
const store = new sdk.TeamStore({ root, onWarning: () => undefined });
const inbox = (name) => new sdk.InboxClient({ store, team: 'crew', name });
const tasks = () => new sdk.TaskQueue({ store, team: 'crew' });

const scenarios = {
  import: () => import('agent-teams-sdk/hooks'),
  send: () => inbox('bob').send('alice', 'Hello'),
  broadcast: () => inbox('bob').broadcast('Hello'),
  archive: () => inbox('alice').archive(),
  repair() {
    writeFileSync(join(root, 'teams/crew/inboxes/alice.json'), '[{"from": "bob", "text": "{\\"type\\": \\"x\\"}"}, {');
    return scenarios.send();
  },
  ack: () => inbox('alice').ack('unread'),
  claim: () => tasks().claimNext('alice'),
  assign: () => tasks().assign('1', 'alice'),
  removeMember: () => store.removeMember('crew', 'alice'),
  delete: () => store.delete('crew', { force: true }),
};
await scenarios[scenario]();
console.log(JSON.stringify(locksAtLoad ?? 'not loaded'));
