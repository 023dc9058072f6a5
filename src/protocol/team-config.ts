import * as z from 'zod';
import { isObject, withoutEmpty, type JsonObject } from '../util/objects.js';
import { LEAD } from './names.js';
import { readLeniently, type Reading } from './read-leniently.js';

/** The colours that Claude Code gives teammates. */
export const COLORS = ['blue', 'green', 'yellow', 'purple', 'orange', 'pink', 'cyan', 'red'];

/** One entry of a team's roster. Fields that the SDK does not know are there too. */
export interface Member {
  /** What messages and tasks call the member. */
  name: string;
  /** Usually `name@team`. */
  agentId: string;
  /** The kind of agent, such as `general-purpose`. A lead's can be anything. */
  agentType?: string | undefined;
  /** blue, green, red, yellow, purple, cyan, orange or pink. */
  color?: string | undefined;
  /** The model that it runs on. */
  model?: string | undefined;
  /** Its first instructions. Only older Claude Code records them. */
  prompt?: string | undefined;
  /** The permission mode. */
  mode?: string | undefined;
  /** Whether it needs an approved plan before it changes anything. */
  planModeRequired?: boolean | undefined;
  /** Milliseconds since the epoch. */
  joinedAt?: number | undefined;
  /** Its terminal pane; empty for a bot. */
  tmuxPaneId?: string | undefined;
  /** The folder in which it works. */
  cwd?: string | undefined;
  /** Claude Code writes it, and it has only been seen empty. */
  subscriptions?: unknown[] | undefined;
  /** How Claude Code runs the member: `in-process`, `tmux` or `iterm2`. */
  backendType?: string | undefined;
  /** Roughly, whether the member is in a turn. It does not say whether the member's process is alive. */
  isActive?: boolean | undefined;
  [field: string]: unknown;
}

/** Names one process, safely against reuse of its id. */
export interface ProcessIdentity {
  /** The process id. */
  pid: number;
  /** The host and the process namespace to which `pid` belongs. */
  pidSpace?: string;
  /** When the process started, in the kernel's ticks since boot. */
  procStart?: string;
  /** Milliseconds since the epoch. */
  claimedAt?: number;
  /** The SDK's record of the worker thread, for an agent that runs in one. */
  thread?: unknown;
}

/** A team's `config.json`. Fields that the SDK does not know are there too. */
export interface TeamConfig {
  /** The team's name. If the file has none, it is the name of the team's folder. */
  name: string;
  /** What the team is for. */
  description?: string;
  /** Milliseconds since the epoch. */
  createdAt?: number;
  /** The lead's `agentId`. */
  leadAgentId?: string;
  /** The id of the lead's Claude Code session. */
  leadSessionId?: string;
  /** The process that leads the team. Older Claude Code records none. */
  leadProcess?: ProcessIdentity;
  /** The roster, with the lead on it. */
  members: Member[];
  [field: string]: unknown;
}

const maybe = z.string().optional();

export const memberFields = {
  agentType: maybe,
  color: maybe,
  model: maybe,
  prompt: maybe,
  mode: maybe,
  planModeRequired: z.boolean().optional(),
  joinedAt: z.number().optional(),
  tmuxPaneId: maybe,
  cwd: maybe,
  subscriptions: z.array(z.unknown()).optional(),
  backendType: maybe,
  isActive: z.boolean().optional(),
};

/** Validates a roster entry, and keeps fields that it does not know. */
export const memberSchema: z.ZodType<Member> = z.looseObject({
  name: z.string().min(1),
  agentId: z.string(),
  ...memberFields,
});

export const processIdentitySchema: z.ZodType<ProcessIdentity> = z.looseObject({
  pid: z.int().positive(),
  pidSpace: maybe,
  procStart: maybe,
  claimedAt: z.number().optional(),
});

/** Validates a team's config, and keeps fields that it does not know. */
export const teamConfigSchema: z.ZodType<TeamConfig> = z.looseObject({
  name: z.string(),
  description: maybe,
  createdAt: z.number().optional(),
  leadAgentId: maybe,
  leadSessionId: maybe,
  leadProcess: processIdentitySchema.optional(),
  // The exported object itself, so that what a program has registered about it holds here too.
  members: z.array(memberSchema),
});

function readMember(raw: unknown, team: string): Reading<Member> {
  const lacksId = isObject(raw) && typeof raw.name === 'string' && typeof raw.agentId !== 'string';
  return readLeniently(memberSchema, lacksId ? { ...raw, agentId: `${String(raw.name)}@${team}` } : raw);
}

/** The fields that have a value in the file, but were dropped in reading because of their type. */
function droppedFields(raw: unknown, read: JsonObject): string[] {
  return isObject(raw) ? Object.keys(withoutEmpty(raw)).filter((key) => read[key] === undefined) : [];
}

/** Reads a config leniently. A member that cannot be read goes to `onSkipped` and does not hide the others. */
export function readConfig(raw: unknown, folder: string, onSkipped: (problem: string) => void): Reading<TeamConfig> {
  if (!isObject(raw) || !Array.isArray(raw.members)) return { problem: 'it is not an object with a "members" array' };
  const name = typeof raw.name === 'string' && raw.name !== '' ? raw.name : folder;
  const members = raw.members.flatMap((entry, index) => {
    const { value, problem } = readMember(entry, name);
    if (problem !== undefined) onSkipped(`member ${index + 1} (${problem})`);
    if (value)
      for (const key of droppedFields(entry, value))
        onSkipped(`"${key}" of member ${index + 1} (it has the wrong type)`);
    return value ?? [];
  });
  const leadProcess = readLeniently(processIdentitySchema, raw.leadProcess).value;
  const config = readLeniently(teamConfigSchema, { ...raw, name, leadProcess, members });
  if (config.value) for (const key of droppedFields(raw, config.value)) onSkipped(`"${key}" (it has the wrong type)`);
  return config;
}

/** The lead's roster entry. Its `agentType` can be anything, so that field is tried last. */
export function leadOf({ members, leadAgentId }: TeamConfig): Member | undefined {
  return (
    members.find((member) => member.agentId === leadAgentId) ??
    members.find((member) => member.name === LEAD) ??
    members.find((member) => member.agentType === LEAD || member.agentType === 'leader')
  );
}
