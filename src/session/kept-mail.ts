import { mkdirSync, rmSync, unlinkSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Files } from '../files/open-files.js';
import { livenessOf } from '../platform/identity/process-identity.js';
import { asIdentity } from './records/connection-record.js';
import { escapeLine } from './records/escape-mail.js';
import { leadOf } from '../protocol/team-config.js';
import { isObject } from '../util/objects.js';
import { readJson, type Session } from './find-session.js';
import { mailFolderOf, namesIn, unlessMissing } from './saved-hand-overs.js';

/** Says whose mail a folder holds. It is removed once the person has been told of that folder. */
const LABEL = 'session.json';

const projectOf = async (files: Files, { team }: Session) => leadOf(await files.configs.read(team))?.cwd ?? '';
const isWithin = (inner: string, outer: string) => (inner + sep).startsWith(outer + sep);

/** Makes the folder for the session's mail. Only its owner can enter it, since the team's folders no longer guard it. */
export async function makeMailFolder(files: Files, session: Session): Promise<void> {
  const folder = mailFolderOf(session);
  if (await files.storage.stat(join(folder, LABEL))) return;
  const label = { v: 1, team: session.team, session: session.process, cwd: await projectOf(files, session) };
  await files.storage.makeFolder(dirname(folder), { parents: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await files.storage.replace(join(folder, LABEL), Buffer.from(JSON.stringify(label)));
}

export async function keepMail(files: Files, session: Session, name: string, text: string): Promise<void> {
  await makeMailFolder(files, session);
  await files.storage.replace(join(mailFolderOf(session), name), Buffer.from(text));
}

/** A line for the person about each ended session of this project that left mail. Each line is given only once. */
export async function takeNewsOfLeftMail(files: Files, session: Session): Promise<string[]> {
  const project = await projectOf(files, session);
  const all = dirname(mailFolderOf(session));
  const lines = [];
  for (const folder of namesIn(all).map((name) => join(all, name))) {
    const label = readJson(join(folder, LABEL));
    if (!isObject(label) || label.v !== 1 || typeof label.cwd !== 'string' || typeof label.team !== 'string') continue;
    const liveness = livenessOf(asIdentity(label.session));
    // A session in another container cannot be seen to die, so it counts as ended once its team is gone.
    if (liveness !== 'dead' && (await files.storage.stat(files.paths.team(label.team)))) continue;
    if (namesIn(folder).every((name) => name === LABEL)) rmSync(folder, { recursive: true, force: true });
    else if (isWithin(project, label.cwd) || isWithin(label.cwd, project)) {
      // Of several hooks that start at once, only the one that removes the label tells.
      if (!unlessMissing(() => (unlinkSync(join(folder, LABEL)), true))) continue;
      lines.push(`An earlier session ended with mail that its model may not have seen. It is in ${escapeLine(folder)}`);
    }
  }
  return lines;
}
