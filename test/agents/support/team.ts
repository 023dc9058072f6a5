import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { InboxClient, TaskQueue, TeamLead, Teammate, TeamStore } from '../../../src/index.js';
import { scratchFolder } from '../../support/scratch.js';

/** Tries an assertion until it holds. The limit is a ceiling for hangs. */
export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

/** A promise that the test settles. */
export function latch() {
  let open;
  const promise = new Promise((resolve) => (open = resolve));
  return Object.assign(promise, { open });
}

/** Resolves with the reason once a signal aborts. */
export async function aborted(signal) {
  if (!signal.aborted) await once(signal, 'abort');
  return signal.reason;
}

export function isRunning(pid) {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });
  return stdout.trim() !== '' && !stdout.includes('Z');
}

/** A team in a scratch folder. Whatever it starts is closed when the test ends. */
export async function createTeam(options = {}) {
  const [root, team, warnings] = [scratchFolder(), 'review', []];
  const store = new TeamStore({ root, fsync: false, onWarning: (warning) => warnings.push(warning), ...options });
  await store.create(team);
  const inboxOf = (name) => new InboxClient({ store, team, name });
  async function start(agent) {
    onTestFinished(() => (agent instanceof Teammate ? agent.closeAtOnce() : agent.close()));
    await agent.start();
    return agent;
  }
  const member = async (name) => (await store.get(team)).members.find((entry) => entry.name === name);
  return {
    ...{ root, store, team, warnings, inboxOf, member },
    tasks: new TaskQueue({ store, team }),
    leadInbox: inboxOf('team-lead'),
    startBot: (bot) => start(new Teammate({ store, team, name: 'bot', retryDelayMs: 0, ...bot })),
    startLead: (lead) => start(new TeamLead({ store, team, retryDelayMs: 0, ...lead })),
    /** Waits until a bot has handled its mail and gone idle. */
    idle: (name = 'bot') =>
      eventually(async () => {
        const unread = await inboxOf(name).read({ unread: true });
        if (unread.length > 0 || (await member(name)).isActive) throw new Error(`${name} is not idle`);
      }),
    /** Starts `stuck-agent.js` as a process, and resolves once it is stuck. `crash` kills it. */
    async startProcess(...args) {
      const script = fileURLToPath(new URL('stuck-agent.js', import.meta.url));
      const child = spawn(process.execPath, [script, root, team, ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
      const exited = once(child, 'exit');
      const crash = () => (child.kill('SIGKILL'), exited);
      onTestFinished(async () => void (await crash()));
      const [said] = await once(child.stdout, 'data');
      return { child, pid: child.pid, crash, said: String(said) };
    },
  };
}
