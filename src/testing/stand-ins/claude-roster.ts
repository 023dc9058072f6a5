import { ignoring, TeamsError } from '../../errors.js';
import { COLORS } from '../../protocol/team-config.js';
import { isObject, type JsonObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { membersOf, toJson, type TeamFiles } from '../team-files.js';
import type { ClaudeProcess } from './claude-process.js';

/** The roster entry of a teammate that Claude Code spawned in a pane of its own. */
export function teammateEntry(files: TeamFiles, name: string, others: JsonObject[]): JsonObject {
  return {
    agentId: `${name}@${files.team}`,
    name,
    color: COLORS[(others.length + COLORS.length - 1) % COLORS.length],
    joinedAt: files.environment.clock.now(),
    tmuxPaneId: `%${others.length}`,
    subscriptions: [],
    agentType: 'general-purpose',
    planModeRequired: false,
    cwd: files.environment.root,
    backendType: 'tmux',
    isActive: false,
  };
}

/** Whether Claude Code started this member itself. */
export function isSpawned(member: JsonObject): boolean {
  return Boolean(member.tmuxPaneId);
}

export function checkNameIsFree(members: JsonObject[], name: string): void {
  if (!members.some((member) => String(member.name).toLowerCase() === name.toLowerCase())) return;
  throw new TeamsError('MEMBER_EXISTS', `The fake team already has a member ${quote(name)}. Choose another name.`);
}

/** Every version of Claude Code writes the config in place. Older Claude Code does so without taking its lock. */
export async function changeRoster(claude: ClaudeProcess, change: (members: JsonObject[]) => JsonObject[]) {
  const path = claude.files.config;
  const write = async () => {
    const config = await claude.read(path);
    if (!isObject(config)) throw new TeamsError('CORRUPT_FILE', `The stand-in cannot read ${path}.`, { path });
    await claude.writeInPlace(path, toJson({ ...config, members: change(membersOf(config)) }));
  };
  await (claude.isOld ? write() : claude.locked(path, 'short', write));
}

/**
 * Sets `isActive` at the start or end of a turn. Only current Claude Code does, and only for a teammate that has a
 * process of its own.
 */
export async function setActive(claude: ClaudeProcess, name: string, isActive: boolean): Promise<void> {
  const entry = claude.files.members().find((member) => member.name === name);
  if (claude.isOld || entry?.backendType === 'in-process') return;
  const change = (members: JsonObject[]) =>
    members.map((member) => (member.name === name ? { ...member, isActive } : member));
  // The turn goes on even if the roster cannot be written.
  await changeRoster(claude, change).catch(ignoring());
}
