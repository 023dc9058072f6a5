import * as z from 'zod';
import { TeamsError } from '../errors.js';
import { refuseDeviceName } from '../platform/file-system.js';
import { suggestMembers } from '../protocol/members.js';
import { checkNewMemberName, toFileName } from '../protocol/names.js';
import { COLORS, leadOf, memberFields, type Member, type TeamConfig } from '../protocol/team-config.js';
import { checkInput, copyJson } from '../util/check-input.js';
import { isObject, patched, withoutEmpty, type JsonObject } from '../util/objects.js';
import { quote } from '../util/text.js';

/** A member to add. The SDK fills in `agentId`, `agentType`, `color`, `joinedAt` and `cwd` where they are missing. */
export type NewMember = { [Field in keyof Member]?: Member[Field] | undefined } & Pick<Member, 'name'>;

/** Fields to change. `null` removes one; `name` and `agentId` cannot change. */
export type MemberPatch = { [Field in keyof Member]?: Member[Field] | null | undefined };

const fieldsSchema = z.looseObject({ agentId: z.string().min(1).optional(), ...memberFields });

/** A caller's fields as JSON, checked. */
export function checkFields(fields: unknown, maxDepth: number): JsonObject {
  if (!isObject(fields)) throw new TeamsError('INVALID_INPUT', `A member must be an object, not ${quote(fields)}.`);
  const copy = copyJson(fields, 'member', maxDepth);
  checkInput(fieldsSchema, patched({}, copy), 'member');
  return copy;
}

export function memberOf(config: TeamConfig, name: string): Member {
  const member = config.members.find((each) => each.name === name);
  if (member) return member;
  const hint = suggestMembers(name, config.members);
  throw new TeamsError('MEMBER_NOT_FOUND', `Team ${quote(config.name)} has no member ${quote(name)}.`, { hint });
}

// A config that reads has this array. Entries that do not read stay in it untouched.
const entriesOf = (raw: JsonObject) => raw.members as unknown[];
const isNamed = (entry: unknown, name: string): entry is JsonObject => isObject(entry) && entry.name === name;

export function withMember(raw: JsonObject, config: TeamConfig, fields: JsonObject, now: number): JsonObject {
  const name = checkNewMemberName(fields.name);
  refuseDeviceName(name, 'member');
  const twin = config.members.find((member) => toFileName(member.name).toLowerCase() === name.toLowerCase());
  if (twin) {
    const why = twin.name === name ? '' : `, which Claude Code cannot tell from ${quote(name)}`;
    throw new TeamsError('MEMBER_EXISTS', `Team ${quote(config.name)} has a member ${quote(twin.name)}${why}.`, {
      hint: 'Pick another name.',
    });
  }
  const uses = (color: string) => config.members.filter((member) => member.color === color).length;
  const defaults = {
    agentId: `${name}@${config.name}`,
    name,
    agentType: 'general-purpose',
    color: COLORS.reduce((best, color) => (uses(color) < uses(best) ? color : best)),
    joinedAt: now,
    tmuxPaneId: '',
    cwd: process.cwd(),
    subscriptions: [],
  };
  return { ...raw, members: [...entriesOf(raw), patched(defaults, withoutEmpty(fields))] };
}

export function withPatch(
  raw: JsonObject,
  config: TeamConfig,
  name: string,
  patch: JsonObject,
): JsonObject | undefined {
  const member = memberOf(config, name);
  const fixed = (['name', 'agentId'] as const).find((key) => key in patch && patch[key] !== member[key]);
  if (fixed)
    throw new TeamsError('INVALID_INPUT', `A member's ${fixed} cannot change. Remove the member and add a new one.`);
  const members = entriesOf(raw).map((entry) => (isNamed(entry, name) ? patched(entry, patch) : entry));
  return JSON.stringify(members) === JSON.stringify(raw.members) ? undefined : { ...raw, members };
}

/** The member, if it is one that can leave. */
export function removableMember(config: TeamConfig, name: string): Member {
  const member = memberOf(config, name);
  if (member !== leadOf(config)) return member;
  throw new TeamsError(
    'INVALID_INPUT',
    `${quote(name)} leads ${quote(config.name)} and cannot leave it. Delete the team instead.`,
  );
}

export function withoutMember(raw: JsonObject, config: TeamConfig, name: string): JsonObject {
  removableMember(config, name);
  return { ...raw, members: entriesOf(raw).filter((entry) => !isNamed(entry, name)) };
}
