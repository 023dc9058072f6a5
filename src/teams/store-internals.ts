import { TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { isObject } from '../util/objects.js';
import { quote } from '../util/text.js';
import { FILES, STORAGE, type MakeStorage, type TeamStoreOptions } from './store-options.js';
import { TeamStore } from './team-store.js';

/** What the SDK's own clients use of a store. Users never see it. */
export function internalsOf(store: TeamStore): Files {
  const given: unknown = store;
  if (isObject(given) && FILES in given) return given[FILES] as Files;
  throw new TeamsError('INVALID_INPUT', `store must be a TeamStore, not ${quote(given)}.`);
}

/** As `internalsOf`, from a client's options, which may be missing altogether. */
export function internalsIn(options: { store: TeamStore }): Files {
  if (isObject(options)) return internalsOf(options.store);
  throw new TeamsError('INVALID_INPUT', `Options must be an object with a store, not ${quote(options)}.`);
}

/** A store on another storage than the disk, for the testing kit. */
export function storeOn(makeStorage: MakeStorage, options: TeamStoreOptions): TeamStore {
  return new TeamStore(Object.assign({ [STORAGE]: makeStorage }, options));
}
