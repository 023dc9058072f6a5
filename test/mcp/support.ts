import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { TeamLead, TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';

export const BIN = resolve('dist/cli/bin.js');
export const SLOW = { timeout: 20_000 };

/** The official client on a server that `command` starts. `call` gives a tool's structured content. */
export async function connectTo(command) {
  const transport = new StdioClientTransport({ ...command, env: { HOME: scratchFolder() } });
  const client = new Client({ name: 'test', version: '1' });
  const faults = [];
  client.onerror = (error) => faults.push(error);
  const exited = new Promise((done) => (client.onclose = done));
  onTestFinished(() => client.close());
  await client.connect(transport);
  const call = async (name, input = {}, options) =>
    (await client.callTool({ name, arguments: input }, options)).structuredContent;
  const kill = (signal) => (process.kill(transport.pid, signal), exited);
  return { client, call, kill, faults };
}

export function emptyWorld() {
  const root = scratchFolder();
  const argsFor = (name, ...more) => [BIN, 'mcp', '--root', root, '--team', 'crew', '--as', name, ...more];
  const connect = (...given) => connectTo({ command: process.execPath, args: argsFor(...given) });
  const store = new TeamStore({ root, fsync: false });
  const names = async () => (await store.get('crew')).members.map(({ name }) => name);
  return { root, store, argsFor, connect, names };
}

export async function ledWorld() {
  const world = emptyWorld();
  const lead = new TeamLead({ store: world.store, team: 'crew' });
  await lead.start();
  onTestFinished(() => lead.close());
  return { ...world, lead };
}
