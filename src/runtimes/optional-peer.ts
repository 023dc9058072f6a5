import { errnoOf, messageOf, TeamsError } from '../errors.js';

const NOT_FOUND = ['ERR_MODULE_NOT_FOUND', 'MODULE_NOT_FOUND'];

/**
 * Loads an optional peer on first use. `load` holds the `import()`, with the name written out so that a bundler sees it.
 * `user` names what needs the package, such as `acp()`.
 */
export async function loadOptionalPeer<T>(name: string, user: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const state = NOT_FOUND.includes(errnoOf(cause) ?? '')
      ? 'is not installed'
      : `could not be loaded (${messageOf(cause).split('\n')[0] ?? ''})`;
    throw new TeamsError('IO_ERROR', `${user} needs the package ${name}, which ${state}.`, {
      hint: `Run \`npm install ${name}\`.`,
      cause,
    });
  }
}
