// Joins the official SDK to a runtime's child process, which bounds what is read and names the program in errors.
import type {
  AnyMessage,
  ClientContext,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionNotification,
} from '@agentclientprotocol/sdk';
import type { ChildCommand } from '../child/find-command.js';
import { RuntimeChild } from '../child/runtime-child.js';
import { explainMissingPeer } from '../optional-peer.js';

const MOST_WAITING_CHARACTERS = 128 * 2 ** 20;

export interface AgentHandlers {
  onUpdate(notification: SessionNotification): void;
  onPermission(request: RequestPermissionRequest, signal: AbortSignal): Promise<RequestPermissionResponse>;
}

export interface AgentConnection {
  readonly child: RuntimeChild;
  readonly agent: ClientContext;
  readonly protocolVersion: number;
  /** Ends the agent and all that it started. */
  close(): Promise<void>;
}

async function loadPeers() {
  let name = '@agentclientprotocol/sdk';
  try {
    const sdk = await import('@agentclientprotocol/sdk');
    // The agent starts the team's server, and would run on without its tools and say nothing if that could not load.
    name = '@modelcontextprotocol/server';
    await import('@modelcontextprotocol/server');
    return sdk;
  } catch (cause) {
    return explainMissingPeer(name, 'acp()')(cause);
  }
}

export async function connectToAgent(command: ChildCommand, handlers: AgentHandlers): Promise<AgentConnection> {
  const sdk = await loadPeers();
  let incoming!: ReadableStreamDefaultController<AnyMessage>;
  let isClosed = false;
  const readable = new ReadableStream<AnyMessage>(
    { start: (controller) => void (incoming = controller) },
    { highWaterMark: MOST_WAITING_CHARACTERS, size: (message) => JSON.stringify(message).length },
  );
  const child = await RuntimeChild.start({
    ...command,
    onJson(message) {
      // An agent's logger can write JSON to stdout too.
      if (isClosed || message.jsonrpc !== '2.0') return;
      if ((incoming.desiredSize ?? 0) < 0) throw new Error('printed more than could be read');
      incoming.enqueue(message as AnyMessage);
    },
  });
  const writable = new WritableStream<AnyMessage>({ write: (message) => child.write(`${JSON.stringify(message)}\n`) });
  const connection = sdk
    .client({ name: 'agent-teams-sdk' })
    .onNotification('session/update', ({ params }) => handlers.onUpdate(params))
    .onRequest('session/request_permission', ({ params, signal }) => handlers.onPermission(params, signal))
    .connect({ readable, writable });
  return {
    child,
    agent: connection.agent,
    protocolVersion: sdk.PROTOCOL_VERSION,
    async close() {
      isClosed = true;
      await child.end();
      // This comes second, so that a request in progress fails with the child's error, which names the program.
      await child.failure;
      connection.close();
    },
  };
}
