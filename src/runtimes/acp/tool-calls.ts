// What an agent says of its tool calls, and which of them are the team's own.
import type { RequestPermissionRequest, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ToolCall } from '../../protocol/verdict.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { isObject, withoutEmpty } from '../../util/objects.js';
import { preview } from '../../util/text.js';
import { valueAt } from './value-at.js';

const MOST_CHARACTERS_KEPT = 16 * 1024 * 1024;

interface OpenCall {
  call: ToolCallUpdate;
  /** Whether two open calls had this id. The model picks the ids, so a request could then mean either. */
  isAmbiguous: boolean;
}

/** The calls of one turn that have not finished. A request for permission may give no more of its call than the id. */
export class ToolCalls {
  private readonly open = new BoundedMap<string, OpenCall>(MOST_CHARACTERS_KEPT, (each) => JSON.stringify(each).length);

  constructor(private readonly teamServer: string) {}

  begin(call: ToolCallUpdate): void {
    const isAmbiguous = this.open.get(call.toolCallId) !== undefined;
    this.open.set(call.toolCallId, { call: { toolCallId: call.toolCallId }, isAmbiguous });
    this.update(call);
  }

  update({ toolCallId, status, kind, name, title, rawInput, content, locations, _meta }: ToolCallUpdate): void {
    const known = this.open.get(toolCallId);
    if (!known) return;
    if (status === 'completed' || status === 'failed') {
      if (!known.isAmbiguous) this.open.delete(toolCallId);
      return;
    }
    const changes = withoutEmpty({ toolCallId, kind, name, title, rawInput, content, locations });
    const call = { ...known.call, ...changes, _meta: { ...known.call._meta, ..._meta } };
    this.open.set(toolCallId, { ...known, call });
  }

  /**
   * The tool that a request is for, if it is surely one of the team's server. The model knows the server's name, and can
   * put it in a title or an input. So only a `_meta` mark counts, which the agent's own code sets and the model cannot.
   */
  teamToolOf({ toolCall, _meta }: RequestPermissionRequest): { name?: unknown } | undefined {
    const gemini = valueAt(toolCall._meta, 'gemini-cli', 'mcp');
    if (valueAt(gemini, 'server_name') === this.teamServer) return { name: valueAt(gemini, 'tool_name') };
    // Codex marks the request, and writes the server's name itself, around the model's arguments.
    if (_meta?.is_mcp_tool_approval !== true) return undefined;
    if (toolCall.rawInput != null) return valueAt(toolCall.rawInput, 'serverName') === this.teamServer ? {} : undefined;
    const known = this.open.get(toolCall.toolCallId);
    if (!known || known.isAmbiguous || known.call._meta?.is_mcp_tool_call !== true) return undefined;
    const { rawInput } = known.call;
    return valueAt(rawInput, 'server') === this.teamServer ? { name: valueAt(rawInput, 'tool') } : undefined;
  }

  /** A request as the lead is to see it. Its `toolName` is ACP's kind if that says anything, since all agents share those. */
  describe({ toolCall, _meta }: RequestPermissionRequest): ToolCall {
    const known = this.open.get(toolCall.toolCallId);
    const call = { ...(known?.isAmbiguous ? undefined : known?.call), ...withoutEmpty(toolCall) };
    const { kind, name, title, rawInput, content, locations } = call;
    const isMcp = _meta?.is_mcp_tool_approval === true || isObject(valueAt(toolCall._meta, 'gemini-cli', 'mcp'));
    // Gemini CLI gives no input, so its title, which holds the whole command, and its diffs stand in.
    const shown = withoutEmpty({
      title,
      rawInput,
      content: content?.length ? content : undefined,
      locations: locations?.length ? locations : undefined,
    });
    const diffs = content?.filter(({ type }) => type === 'diff') ?? [];
    const input = isObject(rawInput) ? { ...rawInput, ...(diffs.length > 0 && { diffs }) } : shown;
    return {
      toolName: isMcp ? 'mcp' : kind && kind !== 'other' ? kind : (name ?? 'other'),
      input: { ...input, ...(name && { toolCallName: name }) },
      ...(title && { description: oneLine(title) }),
    };
  }
}

/** A title on one line that shows when there is more, since a command's second line matters as much as its first. */
const oneLine = (title: string) => preview(title.trim().replace(/\s*[\r\n]\s*/g, ' ⏎ '));
