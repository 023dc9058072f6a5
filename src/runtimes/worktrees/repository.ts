import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf, TeamsError } from '../../errors.js';
import { quote } from '../../util/text.js';
import { gitIn } from './git.js';
import { folderBeside } from './names.js';

export interface Repository {
  /** The folder of git's own files, which all worktrees share. */
  gitDir: string;
  /** The path from the top of a checkout to the folder that the user named. */
  prefix: string;
  /** The folder that holds the tasks' worktrees. */
  dir: string;
  /** A full ref, or a commit. */
  base: string;
  /** Options of git that name a committer, even on a machine that has none. */
  identity: string[];
}

export async function findRepository(repo: string, base: string, dir: string | undefined): Promise<Repository> {
  const git = gitIn(repo);
  const [gitDir = '', top = '', prefix = ''] = (
    await git('rev-parse', '--git-common-dir', '--show-toplevel', '--show-prefix')
  ).split('\n');
  const commit = await git('rev-parse', '--verify', '--end-of-options', `${base}^{commit}`).catch((cause: unknown) => {
    throw new TeamsError('INVALID_INPUT', `The base ${quote(base)} is no commit in ${repo}: ${messageOf(cause)}`, {
      cause,
      hint: 'Name a branch that exists, or make a first commit.',
    });
  });
  // The branch is noted now, so that the base stays the same if the user checks out another.
  const ref = await git('rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', base);
  const setting = async (key: string, fallback: string) => [
    '-c',
    `${key}=${(await git('config', '--default=', key)) || fallback}`,
  ];
  return {
    gitDir: resolve(await realpath(repo), gitDir),
    prefix,
    dir: dir ?? folderBeside(top),
    base: ref.startsWith('refs/') ? ref : commit,
    identity: [
      ...(await setting('user.name', 'agent-teams')),
      ...(await setting('user.email', 'agent-teams@localhost')),
    ],
  };
}
