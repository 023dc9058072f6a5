import { errnoOf, messageOf, TeamsError } from '../errors.js';

const NOT_FOUND = ['ERR_MODULE_NOT_FOUND', 'MODULE_NOT_FOUND'];

/**
 * Explains why an optional peer did not load. `user` names what needs it, such as `acp()`. In the library, write
 * `await import('the peer')` directly inside a `try`: only then does webpack go on where the peer is not installed.
 */
export function explainMissingPeer(name: string, user: string): (cause: unknown) => never {
  return (cause) => {
    // What is not found can also be a file or a package that the peer itself needs.
    const namesPeer = new RegExp(`(?:['"]|access )${name}`).test(messageOf(cause));
    const isMissing = namesPeer && NOT_FOUND.includes(errnoOf(cause) ?? '');
    const state = isMissing ? 'is not installed' : `could not be loaded (${messageOf(cause).split('\n')[0] ?? ''})`;
    const forJest = 'It is an ES module, which Jest loads only with --experimental-vm-modules and `import`.';
    const hint = isMissing ? `Run \`npm install ${name}\`.` : process.env.JEST_WORKER_ID && forJest;
    throw new TeamsError('IO_ERROR', `${user} needs the package ${name}, which ${state}.`, { hint, cause });
  };
}
