import { findMember, stateOf } from './members.js';
import { SDK_KEY, USER } from './names.js';
import { leadOf, type Member, type TeamConfig } from './team-config.js';

/**
 * What stands behind a name, as far as the roster tells.
 *
 * - `claude-code`: a Claude Code lead or teammate, whoever started it.
 * - `bot`: a `Teammate` of this SDK, which records its process on the roster.
 * - `other-program`: a member with no sign of either, such as a `TeamLead` or an entry from `addMember`.
 * - `user`: the person, who has an inbox without being on the roster.
 * - `unknown`: a name that is not on the roster, or a lead that neither Claude Code nor the SDK has marked.
 */
export type MemberKind = 'claude-code' | 'bot' | 'other-program' | 'user' | 'unknown';

const CLAUDE_CODE_BACKENDS = ['in-process', 'tmux', 'iterm2'];

/** A patch that clears the two fields by which {@link memberKind} knows a member for Claude Code. */
export const NO_CLAUDE_CODE_BACKEND = { backendType: null, tmuxPaneId: '' };

export function memberKind(config: TeamConfig | undefined, name: string): MemberKind {
  const member = findMember(config, name);
  // A bot can join under the user's name, to answer in the user's place.
  if (name === USER) return member && stateOf(member) ? 'bot' : 'user';
  if (!config || !member) return 'unknown';
  if (member.tmuxPaneId || CLAUDE_CODE_BACKENDS.includes(member.backendType ?? '')) return 'claude-code';
  if (stateOf(member)) return 'bot';
  if (member !== leadOf(config) || SDK_KEY in config || SDK_KEY in member) return 'other-program';
  // Older Claude Code gives its lead no backend, so the session id is the only sign.
  return config.leadSessionId === undefined ? 'unknown' : 'claude-code';
}

/** A name of unknown kind is treated with the care that Claude Code needs. */
export function mayBeClaudeCode(kind: MemberKind): boolean {
  return kind === 'claude-code' || kind === 'unknown';
}

/** Whether the member has no process of its own, because it runs in the process of a Claude Code lead. */
export function runsInLeadProcess(member: Member): boolean {
  return member.backendType === 'in-process';
}

/** Whether this is the team that newer Claude Code makes for each interactive session. */
export function isSessionTeam(config: TeamConfig): boolean {
  const lead = leadOf(config);
  return lead !== undefined && config.name.startsWith('session-') && runsInLeadProcess(lead);
}

/** Whether a Claude Code lead has spawned a teammate that is on the roster. One that the SDK has put there does not count. */
export function hasSpawnedTeammate(config: TeamConfig): boolean {
  const lead = leadOf(config);
  return config.members.some(
    (each) => each !== lead && memberKind(config, each.name) === 'claude-code' && !stateOf(each),
  );
}

/** Whether `name` is a lead that does not poll its inbox now. A session polls only while it has a teammate of its own. */
export function isLeadNotPolling(config: TeamConfig, name: string): boolean {
  return leadOf(config)?.name === name && isSessionTeam(config) && !hasSpawnedTeammate(config);
}
