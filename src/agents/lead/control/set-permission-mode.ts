import { TeamsError } from '../../../errors.js';
import type { InboxClient } from '../../../inbox/inbox-client.js';
import { claudeGenerationOf } from '../../../protocol/claude-generation.js';
import { memberKind } from '../../../protocol/member-kind.js';
import { predates, requireTeammate } from '../../../protocol/members.js';
import { build } from '../../../protocol/messages/build-message.js';
import { quote } from '../../../util/text.js';
import type { AgentContext } from '../../shared/agent-context.js';
import type { HostedTeammates } from './hosted-teammates.js';

const cannotObey = (name: string, why: string, hint: string) =>
  new TeamsError('INVALID_INPUT', `The permission mode of ${quote(name)} cannot be changed: ${why}.`, { hint });

/**
 * Sets the mode of a teammate in the lead's process. Any other teammate is sent a `mode_set_request`, which has no
 * answer, so the lead warns unless it knows that the teammate obeys.
 */
export async function setPermissionMode(
  { agent, inbox, hosted }: { agent: AgentContext; inbox: InboxClient; hosted: HostedTeammates },
  name: string,
  mode: string,
): Promise<void> {
  const config = await agent.roster.get();
  const member = requireTeammate(config, agent.name, name);
  const own = hosted.behind(member);
  if (own) {
    if (!own.driver) throw cannotObey(name, 'it is still starting', 'Wait for spawn() first.');
    await own.driver.changeMode(mode);
    await agent.roster.update(name, { mode });
    return;
  }

  const isClaudeCode = memberKind(config, name) === 'claude-code';
  const written = isClaudeCode
    ? (await inbox.read({ from: name })).filter((one) => !predates(one, member, agent.clock.now()))
    : [];
  const generation = claudeGenerationOf(written);
  if (generation === 'newer') {
    const hint = 'Spawn it again with another permissionMode, or with the runtime headlessClaude().';
    throw cannotObey(name, 'newer Claude Code in a terminal ignores the request', hint);
  }
  await inbox.send(name, build.modeSetRequest({ mode, from: agent.name }));
  if (generation === 'older') return;
  const who = isClaudeCode
    ? 'Claude Code 2.1.47 obeys, and 2.1.358 in a terminal does not.'
    : 'Only a teammate whose runtime has modes obeys.';
  agent.warn(
    'ORDER_UNCONFIRMED',
    `asked ${name} to change to the mode ${quote(mode)}, but cannot tell whether it does. ${who}`,
    { member: name },
  );
}
