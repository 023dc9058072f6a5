// A program that uses the built package, and reports what that did to its process.
const fs = require('node:fs');
const { join } = require('node:path');

const [scenario, format, root, detail] = process.argv.slice(2);
const load = async (entry = '') =>
  format === 'import' ? import(`agent-teams-sdk${entry}`) : require(`agent-teams-sdk${entry}`);
const say = (value) => fs.writeSync(1, `${JSON.stringify(value)}\n`);
const locks = () => fs.readdirSync(root, { recursive: true }).filter((path) => path.endsWith('.json.lock'));

function snapshot() {
  const state = new Map(
    process.eventNames().map((name) => [`listeners of ${String(name)}`, process.listenerCount(name)]),
  );
  for (const name of ['emit', 'reallyExit', 'cwd', 'chdir']) state.set(`process.${name}`, process[name]);
  for (const name of ['close', 'closeSync']) state.set(`fs.${name}`, fs[name]);
  for (const [label, object] of Object.entries({ process, fs, globalThis })) {
    for (const key of Reflect.ownKeys(object).map(String))
      if (/signal.exit|graceful/.test(key)) state.set(`${label} ${key}`, 1);
  }
  return state;
}

function changesSince(before) {
  const after = snapshot();
  return [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));
}

async function write() {
  const { TeamStore, InboxClient } = await load();
  const store = new TeamStore({ root, limits: { messageBytes: 8_000_000 } });
  await store.create('crew');
  const client = new InboxClient({ store, team: 'crew', name: 'tool' });
  // A large file is written in another way than a small one.
  for (const text of ['small', 'x'.repeat(5_000_000)]) await client.send('team-lead', text);
  await client.close();
  return store;
}

const scenarios = {
  async changes() {
    const before = snapshot();
    for (const entry of ['', '/hooks', '/testing']) await load(entry);
    const byImport = changesSince(before);
    await write();
    say({ byImport, byWrite: changesSince(before) });
  },

  async shutdown() {
    const alive = setInterval(() => undefined, 1000);
    process.once('SIGTERM', async () => {
      await (await store).addMember('crew', { name: 'last' });
      say('shut down');
      clearInterval(alive);
    });
    const store = write();
    await store;
    process.kill(process.pid, 'SIGTERM');
  },

  async busy() {
    await write();
    process.kill(process.pid, 'SIGINT');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5000);
    say('went on');
  },

  async 'end under a lock'() {
    const store = await write();
    // The sync of the new config never finishes, so the process ends while it holds the config's lock.
    fs.fsync = () =>
      setImmediate(() => {
        say(locks().length);
        if (detail === 'exit') process.exit(1);
        throw new Error('uncaught');
      });
    await store.addMember('crew', { name: 'alice' });
  },

  async 'own lockfile'() {
    const takeOwnLock = () => require('proper-lockfile').lockSync(root, { lockfilePath: join(root, 'own.json.lock') });
    if (detail === 'before') takeOwnLock();
    await write();
    if (detail === 'after') takeOwnLock();
    say(locks());
    setInterval(() => undefined, 1000);
    process.kill(process.pid, 'SIGTERM');
  },
};

void scenarios[scenario]();
