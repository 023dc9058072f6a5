import { dirname, join } from 'node:path';
import { messageOf, TeamsError } from '../../errors.js';
import type { Files } from '../../files/open-files.js';
import { toFileName } from '../../protocol/names.js';
import { isMissing } from '../../storage/io.js';

// Another program's request can have an id that is too long for a file's name.
const LONGEST_NAME = 100;

const markerOf = ({ paths }: Files, home: string, id: string) =>
  join(paths.team(home), 'withdrawn', toFileName(id).slice(0, LONGEST_NAME));

/**
 * Keeps a request from starting from now on. The marker is a file of its own, since an ack would have to wait for the
 * lock of a bot that was killed, and could be overwritten.
 */
export async function withdraw(files: Files, home: string, id: string, failure: unknown): Promise<void> {
  const path = markerOf(files, home, id);
  try {
    await files.storage.makeFolder(dirname(path));
    await files.storage.replace(path, Buffer.alloc(0));
  } catch (cause) {
    // A team that has been deleted has lost its requests too.
    if (isMissing(cause)) return;
    const message = `${messageOf(failure)} The request may still start, since it could not be withdrawn: ${messageOf(cause)}`;
    throw new TeamsError('IO_ERROR', message, { cause, path });
  }
}

export async function isWithdrawn(files: Files, team: string, id: string): Promise<boolean> {
  const { home } = await files.configs.locate(team, {});
  return (await files.storage.stat(markerOf(files, home, id))) !== undefined;
}
