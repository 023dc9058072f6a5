// The other process of a benchmark. Each job gets ready, and returns its answer to the parent's messages.
import { InboxClient, Teammate, TeamStore, TeamWatcher } from 'agent-teams-sdk';
import { entryOf, loadPeer, root, TEXTS, timed } from './support.js';

const newInbox = (team) => new InboxClient({ store: new TeamStore({ root }), team, name: 'bob' });

const usage = () => ({ ms: performance.now(), cpuMs: (process.cpuUsage().user + process.cpuUsage().system) / 1000 });

const jobs = {
  async send({ who, team, kind = 'report', count }) {
    const sender = who === 'sdk' ? newInbox(team) : await loadPeer();
    const send = () =>
      who === 'sdk' ? sender.send('alice', TEXTS[kind]) : sender.writeInbox(team, 'alice', entryOf(TEXTS[kind]));
    let refusals = 0;
    const refused = (error) => {
      if (!['ELOCKED', 'LOCK_TIMEOUT'].includes(error.code)) throw error;
      refusals++;
    };
    return async () => {
      const ms = await timed(async () => {
        for (let sent = 0; sent < count;) await send().then(() => sent++, refused);
      });
      return { ms, refusals };
    };
  },

  burst({ team, kind, count }) {
    return async () => ({
      ms: await timed(() => {
        const inbox = newInbox(team);
        return Promise.all(Array.from({ length: count }, () => inbox.send('alice', TEXTS[kind])));
      }),
    });
  },

  flood({ team }) {
    const inbox = newInbox(team);
    let [sent, isStopped] = [0, false];
    const flooding = timed(async () => {
      for (; !isStopped; sent++) await inbox.send('alice', TEXTS.report);
    });
    return async () => {
      isStopped = true;
      return (1000 * sent) / (await flooding);
    };
  },

  async listen({ who, team }) {
    // This clock is the same in every process of a machine.
    const tell = () => process.send(String(process.hrtime.bigint()));
    if (who === 'sdk') return new TeamWatcher({ store: new TeamStore({ root }), team }).on('message', tell).start();
    const { InboxPoller, silentLogger } = await loadPeer();
    const poller = new InboxPoller(team, 'alice', silentLogger);
    poller.onMessages(tell);
    poller.start();
  },

  async watch({ at }) {
    await new TeamWatcher({ store: new TeamStore({ root: at }) }).start();
    return usage;
  },

  async idleBots({ team, count }) {
    const store = new TeamStore({ root });
    const onTask = () => undefined;
    for (let made = 0; made < count; made++) {
      await new Teammate({ store, team, name: `bot-${made}`, claim: () => true, onTask }).start();
    }
    return usage;
  },

  async bot({ team, batch }) {
    let handled = 0;
    const onMessage = () => void (++handled % batch === 0 && process.send('handled'));
    await new Teammate({
      store: new TeamStore({ root, fsync: false }),
      team,
      name: 'bot',
      idleNotices: false,
      onMessage,
    }).start();
    return () => {
      // Buffers are counted as freed only after a second collection.
      globalThis.gc();
      globalThis.gc();
      const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
      return { heapMb: (heapUsed + arrayBuffers) / 1e6, rssMb: rss / 1e6 };
    };
  },
};

const answer = await jobs[process.argv[2]](JSON.parse(process.argv[3]));
process.on('message', async () => process.send(await answer()));
process.on('disconnect', () => process.exit());
process.send('ready');
