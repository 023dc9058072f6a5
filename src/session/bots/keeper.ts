// The program that runs a session's bots. It is their parent, so it can bound their logs and see how they end, and it
// ends them when the session is over, which Claude Code cannot do once it has been killed.
import { ignoreGone } from '../../agents/shared/agent-roster.js';
import { messageOf, type TeamsWarning } from '../../errors.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { handleStopSignals } from '../../platform/stop-signals.js';
import { TeamStore } from '../../teams/team-store.js';
import { sleep, systemClock } from '../../util/async/clock.js';
import { RepeatFilter } from '../../util/repeat-filter.js';
import { KeptBot, type KeeperOrders } from './kept-bot.js';

// The session's start waits for the first news, so the keeper looks more often then.
const START_POLL_MS = 30;
const POLL_MS = 1000;

async function keep({ root, team, session, bots: orders, plugin }: KeeperOrders): Promise<void> {
  const repeats = new RepeatFilter(systemClock);
  const report = (error: unknown) => {
    const line = `The bot keeper: ${messageOf(error)}\n`;
    if (repeats.isNew(line, line)) for (const bot of bots) bot.log(line);
  };
  // The waiting hook may not have begun yet, and it will find the keeper's mail when it does.
  const onWarning = (warning: TeamsWarning) => warning.code !== 'LEAD_NOT_LISTENING' && report(warning);
  const store = new TeamStore({ root, fsync: false, onWarning });
  const bots: KeptBot[] = orders.map(({ id, record }) => new KeptBot(store, team, id, record));
  const stopped = new AbortController();
  handleStopSignals()(() => stopped.abort());
  await Promise.all(bots.map((bot) => bot.start(plugin).catch(report)));

  const awaitedUntil = Math.max(...orders.map(({ record }) => record.awaitedUntil));
  let hasLeftovers = false;
  while (!stopped.signal.aborted && livenessOf(session) !== 'dead') {
    const members = (await store.get(team).catch(ignoreGone).catch(report))?.members ?? [];
    for (const bot of bots) await bot.update(members).catch(report);
    if (!hasLeftovers && bots.every((bot) => bot.isExitRecorded)) {
      if ((await Promise.all(bots.map((bot) => bot.isOver()))).every(Boolean)) return;
      hasLeftovers = true;
    }
    await sleep(systemClock, systemClock.now() < awaitedUntil ? START_POLL_MS : POLL_MS);
  }
  await Promise.all(bots.map((bot) => bot.end().catch(report)));
}

// A process that a bot has left behind could hold its output open, and so keep this one alive.
void keep(JSON.parse(process.argv[2] ?? '') as KeeperOrders).then(() => process.exit());
