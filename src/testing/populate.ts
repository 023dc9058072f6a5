import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { TeamsError } from '../errors.js';
import { basicIdentityOfThisProcess, thisProcess } from '../platform/identity/process-identity.js';
import { suggestMembers } from '../protocol/members.js';
import { LEAD, SDK_KEY, USER } from '../protocol/names.js';
import { connectionPath, type ConnectionRecord } from '../session/records/connection-record.js';
import { isNumericId } from '../protocol/task-file.js';
import { leadOf, readConfig } from '../protocol/team-config.js';
import { isObject, withoutEmpty } from '../util/objects.js';
import { quote } from '../util/text.js';
import type { FakeEnvironment } from './fake-environment.js';
import type { Settings } from './fake-team-options.js';
import { toEntry } from './stand-ins/claude-inbox.js';
import { tryCreate } from './stand-ins/claude-process.js';
import { checkNameIsFree, teammateEntry } from './stand-ins/claude-roster.js';
import { namesAndTypes, TeamFiles, toJson } from './team-files.js';

/**
 * Makes the team's folder, and returns false if the team or its task list exists already. `mkdir` is atomic, so only
 * one of several parallel tests gets the folder.
 */
export function claimFolder({ environment: { fs }, folder, inboxes, tasks }: TeamFiles): boolean {
  fs.mkdirSync(dirname(folder), { recursive: true });
  return !fs.existsSync(tasks) && !fs.existsSync(inboxes) && tryCreate(() => fs.mkdirSync(folder));
}

export function teamExists({ team, environment }: TeamFiles): TeamsError {
  const message = `${environment.root} already has a team or a task list ${quote(team)}. Use an empty folder, or onDisk: true.`;
  return new TeamsError('TEAM_EXISTS', message, { path: environment.root });
}

export function createTeam(environment: FakeEnvironment, { team, generation, bots, connected }: Settings): TeamFiles {
  const defaultName = connected ? 'session-test' : 'test-team';
  let files = new TeamFiles(environment, team ?? defaultName);
  for (let count = 2; !claimFolder(files); count++) {
    if (team !== undefined) throw teamExists(files);
    files = new TeamFiles(environment, `${defaultName}-${count}`);
  }
  const createdAt = environment.clock.now();
  const agentId = `${LEAD}@${files.team}`;
  const lead = {
    agentId,
    name: LEAD,
    agentType: LEAD,
    joinedAt: createdAt,
    tmuxPaneId: '',
    cwd: environment.root,
    subscriptions: [],
  };
  const leadSession = { leadSessionId: randomUUID() };
  const leadFields = bots.includes(LEAD)
    ? { members: [lead], [SDK_KEY]: { v: 1 } }
    : generation === 'old'
      ? { ...leadSession, members: [{ ...lead, model: 'stand-in' }] }
      : {
          ...leadSession,
          leadProcess: { ...basicIdentityOfThisProcess(), claimedAt: createdAt },
          members: [{ ...lead, tmuxPaneId: 'leader', backendType: 'in-process' }],
        };
  const config = { name: files.team, createdAt, leadAgentId: agentId, ...leadFields };
  environment.fs.writeFileSync(files.config, toJson(config));
  return files;
}

export function leadNameOf(files: TeamFiles): string {
  const config = readConfig(files.json(files.config), files.team, () => undefined).value;
  return (config && leadOf(config)?.name) ?? LEAD;
}

function addMembers(files: TeamFiles, { members, bots }: Settings): void {
  const config = files.json(files.config);
  if (members.length + bots.length === 0 || !isObject(config)) return;
  const roster = files.members();
  const asBot = (name: string) => ({ name, agentType: 'bot', tmuxPaneId: '', backendType: undefined });
  for (const member of [...members.map(withoutEmpty), ...bots.filter((name) => name !== LEAD).map(asBot)]) {
    checkNameIsFree(roster, member.name);
    roster.push({ ...teammateEntry(files, member.name, roster), ...member });
  }
  files.environment.fs.writeFileSync(files.config, toJson({ ...config, members: roster }));
}

function addTasks(files: TeamFiles, { tasks }: Settings): void {
  const { fs } = files.environment;
  const present = files.stems(files.tasks);
  const highest = Math.max(Number(files.text(files.highWaterMark)) || 0, ...present.filter(isNumericId).map(Number));
  const added = tasks.map(
    ({ subject, description = '', activeForm, status = 'pending', blockedBy = [], ...rest }, index) => {
      return {
        id: String(highest + index + 1),
        subject,
        description,
        activeForm,
        status,
        blocks: [],
        blockedBy,
        ...rest,
      };
    },
  );
  fs.mkdirSync(files.tasks, { recursive: true });
  fs.writeFileSync(files.taskMarker, '');
  for (const task of added) fs.writeFileSync(files.task(task.id), toJson(task));
  for (const { id, subject, blockedBy } of added) {
    for (const blockerId of blockedBy) {
      const blocker = files.json(files.task(blockerId));
      if (!isObject(blocker) || blockerId === id) {
        const message = `The task ${quote(subject)} has the id "${id}" and waits for ${quote(blockerId)}, which is no other task's id.`;
        throw new TeamsError('TASK_NOT_FOUND', message);
      }
      const blocks: unknown[] = Array.isArray(blocker.blocks) ? blocker.blocks : [];
      fs.writeFileSync(files.task(blockerId), toJson({ ...blocker, blocks: [...blocks, id] }));
    }
  }
}

function addMessages(files: TeamFiles, { messages, generation }: Settings): void {
  const { fs, clock } = files.environment;
  const roster = files.members();
  const recipients = [...namesAndTypes(roster), { name: USER }];
  const lead = leadNameOf(files);
  fs.mkdirSync(files.inboxes, { recursive: true });
  for (const to of new Set(messages.map((message) => message.to))) {
    if (!recipients.some(({ name }) => name === to)) {
      const problem = `A message is for ${quote(to)}, who is not in "members" or "bots".`;
      throw new TeamsError('MEMBER_NOT_FOUND', `${problem} ${suggestMembers(to, recipients)}`);
    }
    const added = messages
      .filter((message) => message.to === to)
      .map(({ from = lead, text, summary, read }) => {
        const color = roster.find(({ name }) => name === from)?.color;
        const timestamp = new Date(clock.now()).toISOString();
        return { ...toEntry({ from, text, summary, timestamp, color }, generation === 'old'), read };
      });
    const present = files.json(files.inbox(to));
    fs.writeFileSync(files.inbox(to), toJson([...(Array.isArray(present) ? (present as unknown[]) : []), ...added]));
  }
}

/** Writes the record by which the SDK knows a connected session. A copy of a team does not keep the original's record. */
function recordConnection({ environment: { fs }, folder, team }: TeamFiles, { connected }: Settings): void {
  fs.rmSync(connectionPath(folder), { force: true });
  if (!connected) return;
  if (!team.startsWith('session-')) {
    const message = `"connected" plays a session's own team, whose name starts with "session-", but this team is ${quote(team)}.`;
    throw new TeamsError('INVALID_INPUT', message);
  }
  const record: ConnectionRecord = { v: 1, session: thisProcess() };
  fs.writeFileSync(connectionPath(folder), toJson(record));
}

/** Adds what the options list to a new team, or to a copy. */
export function populate(files: TeamFiles, settings: Settings): void {
  try {
    recordConnection(files, settings);
    addMembers(files, settings);
    addTasks(files, settings);
    addMessages(files, settings);
  } catch (error) {
    // A half-made team would block the next try. `claimFolder` has shown that this call made these folders.
    for (const path of [files.inboxes, files.folder, files.tasks])
      files.environment.fs.rmSync(path, { recursive: true, force: true });
    throw error;
  }
}
