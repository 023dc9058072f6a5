import { errnoOf, messageOf, TeamsError } from '../errors.js';

const NOT_FOUND = ['ERR_MODULE_NOT_FOUND', 'MODULE_NOT_FOUND'];

/**
 * The handler for `import('an optional peer').catch(…)`. Keep that form, with the name written out: a bundler then
 * includes the package if it is installed, and goes on if it is not. `user` names what needs it, such as `acp()`.
 */
export function explainMissingPeer(name: string, user: string): (cause: unknown) => never {
  return (cause) => {
    const state = NOT_FOUND.includes(errnoOf(cause) ?? '')
      ? 'is not installed'
      : `could not be loaded (${messageOf(cause).split('\n')[0] ?? ''})`;
    throw new TeamsError('IO_ERROR', `${user} needs the package ${name}, which ${state}.`, {
      hint: `Run \`npm install ${name}\`.`,
      cause,
    });
  };
}
