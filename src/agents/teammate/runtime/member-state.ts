import { findMember, isSameMember } from '../../../protocol/members.js';
import { SDK_KEY } from '../../../protocol/names.js';
import type { Member } from '../../../protocol/team-config.js';
import { withPatch } from '../../../teams/roster-edits.js';
import { isObject, patched, type JsonObject } from '../../../util/objects.js';
import type { AgentContext } from '../../shared/agent-context.js';

/** Changes what the SDK records on a teammate's roster entry, unless the name has passed to another. */
export async function patchState({ roster, name }: AgentContext, entry: Member, patch: JsonObject): Promise<void> {
  await roster.change((raw, config) => {
    const member = findMember(config, name);
    const state = member?.[SDK_KEY];
    if (!isSameMember(member, entry) || !isObject(state)) return undefined;
    return withPatch(raw, config, name, { [SDK_KEY]: patched(state, patch) });
  });
}
