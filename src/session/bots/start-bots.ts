import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../../errors.js';
import {
  botRecordFile,
  botRecordsFolder,
  hasEnded,
  readBotRecord,
  readBotRecords,
  writeBotRecord,
  type BotRecord,
} from '../records/bot-records.js';
import type { BotPlugin, SessionHookArguments } from '../records/session-hooks.js';
import type { Files } from '../../files/open-files.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { startDetached } from '../../platform/processes/start-detached.js';
import { splitWords } from '../../platform/split-words.js';
import { memberKind } from '../../protocol/member-kind.js';
import { stateOf } from '../../protocol/members.js';
import { lockOf } from '../../protocol/paths.js';
import type { Member } from '../../protocol/team-config.js';
import { withoutSessionMarks } from '../../runtimes/claude/member-environment.js';
import { filesFor } from '../../teams/store-options.js';
import { sleep } from '../../util/async/clock.js';
import type { Session } from '../find-session.js';
import { appendToLog, botLogFile } from './bot-log.js';
import { describeBots, describeFailure } from './bot-news.js';
import { pathInWord } from './in-plugin.js';
import type { KeeperOrders } from './kept-bot.js';

/** How long the session's start waits for bots to join. What happens later reaches the session as mail. */
const START_WAIT_MS = 3000;
const POLL_MS = 25;

interface Place {
  files: Files;
  team: string;
}

/** One command is one bot, whichever hooks name it, unless it runs files of different plugins. */
function idOf(cwd: string, command: string, plugin: BotPlugin | undefined): string {
  const isOwn = (word: string) => plugin?.ownPaths.includes(pathInWord(word));
  const hasOwnFiles = plugin && resolve(plugin.folder) !== cwd && splitWords(command).some(isOwn);
  return createHash('sha256')
    .update(JSON.stringify([cwd, command.trim(), ...(hasOwnFiles ? [plugin.folder] : [])]))
    .digest('hex')
    .slice(0, 12);
}

/** Records a bot as starting, unless this session has had it already: before a `/clear`, or from another settings file. */
async function claimStart({ files, team }: Place, id: string, record: BotRecord): Promise<boolean> {
  await files.storage.makeFolder(botRecordsFolder(files, team));
  return files.locker.with(lockOf(botRecordFile(files, team, id)), {}, async () => {
    const earlier = (await readBotRecord(files, team, id))?.session;
    if (earlier?.pid === record.session.pid && earlier.procStart === record.session.procStart) return false;
    await writeBotRecord(files, team, id, record);
    return true;
  });
}

async function startKeeper({ files, team }: Place, orders: KeeperOrders) {
  try {
    // The bundler decides where this module lies, but the hook program always lies beside the keeper's folder.
    const script = realpathSync(join(dirname(realpathSync(process.argv[1] ?? '')), 'bots', 'keeper.js'));
    const env = withoutSessionMarks(process.env);
    await startDetached(process.execPath, [script, JSON.stringify(orders)], { cwd: orders.root, env });
  } catch (error) {
    const problem = `could not be started: ${messageOf(error)}`;
    for (const { id, record } of orders.bots) {
      await writeBotRecord(files, team, id, { ...record, state: 'failed', problem });
      appendToLog(record.log, `${problem}\n`);
    }
  }
}

/** Waits until a bot has joined or ended, or its time is up. The last read begins after that time, so it misses nothing. */
async function awaitStart({ files, team }: Place, id: string): Promise<BotRecord | undefined> {
  const { clock } = files.storage;
  const giveUpAt = clock.elapsed() + START_WAIT_MS;
  for (;;) {
    const [now, isTimeUp] = [clock.now(), clock.elapsed() > giveUpAt];
    const record = await readBotRecord(files, team, id);
    if (!record || hasEnded(record) || record.members.length > 0 || now > record.awaitedUntil || isTimeUp)
      return record;
    await sleep(clock, POLL_MS);
  }
}

/** The live bots, less those of the session's other hooks, each of which tells the model of its own. */
async function botsToDescribe({ files, team }: Place, ownLogs: string[]): Promise<Member[]> {
  const config = await files.configs.read(team);
  const others = (await readBotRecords(files, team)).filter((each) => !hasEnded(each) && !ownLogs.includes(each.log));
  return config.members.filter((member) => {
    const process = stateOf(member)?.process;
    if (memberKind(config, member.name) !== 'bot' || livenessOf(process) === 'dead') return false;
    // A record gets its member's name a moment after the roster does.
    return !others.some((each) => each.members.includes(member.name) || (process && each.process?.pid === process.pid));
  });
}

/** Starts each bot that this session has not had yet, and gives what the model and the person are to be told. */
export async function startBots(
  { root, team, process: session }: Session,
  { cwd, bots, plugin }: SessionHookArguments,
): Promise<{ forModel: string | undefined; forPerson: string | undefined }> {
  const files = filesFor({ root, fsync: false });
  const place = { files, team };
  const forPerson: string[] = [];
  const logs = [];
  // The session's own folder is never a default: it may be a repository that the person has only opened.
  if (bots.length > 0 && cwd === undefined) {
    forPerson.push('No bot was started, because the hook names no folder for them. Run "agent-teams connect" again.');
  } else if (cwd !== undefined) {
    const awaitedUntil = files.storage.clock.now() + START_WAIT_MS;
    const commands = new Map(bots.map((command) => [idOf(cwd, command, plugin), command]));
    const own: KeeperOrders['bots'] = [];
    for (const [id, command] of commands) {
      const log = botLogFile(files.paths.root, team, id);
      logs.push(log);
      const record: BotRecord = { v: 1, command, cwd, log, session, awaitedUntil, state: 'starting', members: [] };
      if (await claimStart(place, id, record)) own.push({ id, record });
    }
    if (own.length > 0) await startKeeper(place, { root: files.paths.root, team, session, bots: own, plugin });
    const awaited = [...commands.keys()].map(async (id) => ({ id, record: await awaitStart(place, id) }));
    for (const { id, record } of await Promise.all(awaited)) {
      const isOwn = own.some((bot) => bot.id === id);
      if (isOwn && record?.state === 'failed' && record.members.length === 0) forPerson.push(describeFailure(record));
    }
  }
  return {
    forModel: describeBots(await botsToDescribe(place, logs)),
    forPerson: forPerson.join('\n') || undefined,
  };
}
