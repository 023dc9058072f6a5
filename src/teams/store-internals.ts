import { TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { checkKeys } from '../util/check-input.js';
import { isObject } from '../util/objects.js';
import { quote } from '../util/text.js';
import { VERSION } from '../util/version.js';
import { FILES, FILES_PREFIX, STORAGE, type MakeStorage, type TeamStoreOptions } from './store-options.js';
import { TeamStore } from './team-store.js';

/** What the SDK's own clients use of a store. Users never see it. */
export function internalsOf(store: TeamStore): Files {
  const given: unknown = store;
  if (isObject(given) && FILES in given) return given[FILES] as Files;
  const keys = isObject(given) ? Object.getOwnPropertySymbols(given) : [];
  const other = keys.find(({ description }) => description?.startsWith(FILES_PREFIX))?.description;
  if (other !== undefined) {
    const problem = `This TeamStore comes from agent-teams-sdk ${other.split('@')[1] ?? '0.1.0'}, and cannot serve a client from ${VERSION}.`;
    const hint =
      'Install one version of the package, or give the client a store of its own version with the same root.';
    throw new TeamsError('INVALID_INPUT', problem, { hint });
  }
  throw new TeamsError('INVALID_INPUT', `store must be a TeamStore, not ${quote(given)}.`);
}

/** As `internalsOf`, from a client's options, which may be missing altogether. */
export function internalsIn(options: { store: TeamStore }): Files {
  if (isObject(options)) return internalsOf(options.store);
  throw new TeamsError('INVALID_INPUT', `Options must be an object with a store, not ${quote(options)}.`);
}

/** As `internalsIn`, for the client `what`. It refuses any option but `store`, `team` and `keys`. */
export function internalsFor(what: string, options: { store: TeamStore }, keys: string[] = []): Files {
  if (isObject(options)) checkKeys(options, ['store', 'team', ...keys], `${what} options`);
  return internalsIn(options);
}

/** A store on another storage than the disk, for the testing kit. */
export function storeOn(makeStorage: MakeStorage, options: TeamStoreOptions): TeamStore {
  return new TeamStore(Object.assign({ [STORAGE]: makeStorage }, options));
}
