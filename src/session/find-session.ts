// Every hook runs this file first, so it imports nothing that loads the library or a dependency.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { livenessOf } from '../platform/identity/process-identity.js';
import { defaultRoot } from '../protocol/paths.js';
import { decodeText } from '../util/text-encoding.js';
import { asIdentity, connectionPath, readConnectionRecord } from './records/connection-record.js';
import type { ProcessIdentity } from '../protocol/team-config.js';
import { isObject } from '../util/objects.js';

/** The interactive Claude Code session that ran a hook. */
export interface Session {
  root: string;
  team: string;
  /** The team's folder. */
  folder: string;
  process: ProcessIdentity;
}

const REREADS = 20;
const REREAD_MS = 25;

/** A file's JSON, `undefined` if the file cannot be read, or `null` if it is not whole. */
export function readJson(path: string): unknown {
  try {
    return JSON.parse(decodeText(readFileSync(path)));
  } catch (error) {
    return error instanceof SyntaxError ? null : undefined;
  }
}

function sessionTeamsIn(teams: string): string[] {
  try {
    return readdirSync(teams).filter((name) => /^session-[\w-]+$/.test(name));
  } catch {
    return [];
  }
}

/**
 * The session whose process ran this hook. No input of a hook names the team, and the session's id changes at `/clear`,
 * so the process is the only link. Neither `claude -p` nor a teammate leads a team, so they have no session here.
 */
export async function findSession(env: NodeJS.ProcessEnv): Promise<Session | undefined> {
  const pid = Number(env.CLAUDE_PID);
  if (!pid) return undefined;
  const root = defaultRoot(env);
  let teams = sessionTeamsIn(join(root, 'teams'));
  for (let tries = 0; teams.length > 0 && tries <= REREADS; tries++) {
    if (tries > 0) await new Promise((done) => setTimeout(done, REREAD_MS));
    const unfinished = [];
    for (const team of teams) {
      const folder = join(root, 'teams', team);
      const config = readJson(join(folder, 'config.json'));
      // Claude Code writes a config in place. Meanwhile the record, if there is one, says whose team it is.
      const recorded = config === null ? readConnectionRecord(readJson(connectionPath(folder)))?.session : undefined;
      const lead = isObject(config) ? asIdentity(config.leadProcess) : recorded;
      if (lead?.pid === pid && livenessOf(lead) === 'alive') return { root, team, folder, process: lead };
      if (config === null && !recorded) unfinished.push(team);
    }
    teams = unfinished;
  }
  return undefined;
}

/** Whether a process already waits for the session's mail. */
export function hasWaiter({ folder, process: { pid } }: Session): boolean {
  const record = readConnectionRecord(readJson(connectionPath(folder)));
  return record?.session.pid === pid && livenessOf(record.waiter) === 'alive';
}
