import { stateOf } from './members.js';
import { SDK_KEY, USER } from './names.js';
import { leadOf, type Member, type TeamConfig } from './team-config.js';

/** Who takes messages out of an inbox, as far as the roster tells. */
export function consumerOf(config: TeamConfig | undefined, name: string): 'claude' | 'other' | 'unknown' {
  if (name === USER) return 'other';
  const member = config?.members.find((candidate) => candidate.name === name);
  if (!config || !member) return 'unknown';
  if (member.tmuxPaneId || ['in-process', 'tmux', 'iterm2'].includes(member.backendType ?? '')) return 'claude';
  if (member !== leadOf(config) || SDK_KEY in config || SDK_KEY in member) return 'other';
  return config.leadSessionId === undefined ? 'unknown' : 'claude';
}

/** Whether `name` is a current Claude Code lead that has spawned no teammate, and so does not poll its inbox yet. */
export function isLeadNotPolling(config: TeamConfig, name: string): boolean {
  const lead = leadOf(config);
  const isSessionTeam = config.name.startsWith('session-') && lead?.backendType === 'in-process';
  if (!isSessionTeam || lead.name !== name) return false;
  return !config.members.some((member) => member !== lead && consumerOf(config, member.name) === 'claude');
}

export function isBot(config: TeamConfig, member: Member): boolean {
  return stateOf(member) !== undefined && consumerOf(config, member.name) === 'other';
}
