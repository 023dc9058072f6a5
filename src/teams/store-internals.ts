import { TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { checkKeys } from '../util/check-input.js';
import { isObject } from '../util/objects.js';
import { quote } from '../util/text.js';
import { VERSION } from '../util/version.js';
import type { MakeStorage, TeamStoreOptions } from './store-options.js';
import { TeamStore } from './team-store.js';

/** The files behind a store that a user has passed. It may come from the package's other build, so `instanceof` would not do. */
export function internalsOf(store: TeamStore): Files {
  const { internals, root }: Partial<TeamStore> = isObject(store) ? store : {};
  if (internals?.version === VERSION) return internals.files;
  if (root === undefined) throw new TeamsError('INVALID_INPUT', `store must be a TeamStore, not ${quote(store)}.`);
  throw new TeamsError('INVALID_INPUT', `store must be a TeamStore of agent-teams-sdk ${VERSION}, as its client is.`, {
    hint: 'Install one version of the package, or give the client a store of its own version with the same root.',
  });
}

/** Refuses a client's options if they are missing, or hold any key but `store`, `team` and `keys`. */
export function checkClientOptions(what: string, options: unknown, keys: string[] = []): void {
  if (!isObject(options))
    throw new TeamsError('INVALID_INPUT', `Options must be an object with a store, not ${quote(options)}.`);
  checkKeys(options, ['store', 'team', ...keys], `${what} options`);
}

/** A store on another storage than the disk, for the testing kit. */
export function storeOn(makeStorage: MakeStorage, options: TeamStoreOptions): TeamStore {
  return new TeamStore(options, makeStorage);
}
