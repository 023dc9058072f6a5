import { basename, dirname, join } from 'node:path';
import { TeamsError, TeamsWarning, withSubject } from '../../errors.js';
import { isRetry } from '../../locking/retry.js';
import type { FileRead } from '../../locking/stable-reader.js';
import { foldersOf, isFileName, toFileName } from '../../protocol/names.js';
import { lockOf, stemOf } from '../../protocol/paths.js';
import { readConfig, type TeamConfig } from '../../protocol/team-config.js';
import { isFileFault } from '../../storage/io.js';
import type { FileInfo } from '../../storage/types.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { mostWeight, tooHeavy } from '../../util/heap-limits.js';
import { suggestNames } from '../../util/near-names.js';
import type { JsonObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { FileContext } from '../file-context.js';
import { cloneJson, corrupt, encodeJson, parseJson } from '../json/json-file.js';

const CACHE_BYTES = 4 * 1024 * 1024;
// An invalid member can be two bytes of the file, but costs the schema's errors and a warning, each with a stack.
const SKIP_WEIGHT = 16 * 1024;

interface ConfigFile {
  bytes: Buffer;
  raw: JsonObject;
  config: TeamConfig;
  /** The file as it was when these bytes were last read from it. */
  info?: FileInfo;
}

/** Where one team's files are. */
export interface TeamPlace {
  name: string;
  /** The one or two folders that can hold its inboxes. Messages go to the first. */
  folders: string[];
  /** The folder of its config, or of its inboxes if it has none. */
  home: string;
  /** This object is shared with a cache, so copy it before handing it to a user. */
  config?: TeamConfig | undefined;
  /** The config as its file has it, which the cache shares too. */
  raw?: JsonObject | undefined;
  /** Set if there is a config that cannot be read. */
  damage?: TeamsError | undefined;
}

/** The names under which a folder of this team can be listed. Where case is ignored, `folders` holds only one of them. */
export function listedFoldersOf({ name, folders, config }: Pick<TeamPlace, 'name' | 'folders' | 'config'>): string[] {
  return name === config?.name ? foldersOf(name) : folders;
}

/** Names the team on whatever `work` fails with. A signal's reason belongs to the caller, so it is left as it is. */
async function namingTeam<T>(team: string, work: Promise<T>, signal?: AbortSignal): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error !== signal?.reason) withSubject(isRetry(error) ? error.final : error, { team });
    throw error;
  }
}

/** Finds teams, and reads and changes their configs. */
export class ConfigFiles {
  private readonly cache = new BoundedMap<string, ConfigFile>(CACHE_BYTES, ({ bytes }) => bytes.length + 1024);

  constructor(private readonly context: FileContext) {}

  /**
   * The team whose config lies in `folder`, if there is one. Throws `Retry` while the config is being written. Errors
   * and warnings name `team`.
   */
  async tryReadAt(folder: string, team = folder): Promise<TeamPlace | undefined> {
    const found = await this.tryRead(folder, team);
    if (!found) return undefined;
    const config = found.value?.config;
    // If the folder was copied or renamed, the name in its config belongs to another folder, so it is not used.
    const name = config && foldersOf(config.name).includes(folder) ? config.name : folder;
    return {
      name,
      folders: name === config?.name ? await this.distinctFolders(name, folder) : [folder],
      home: folder,
      config,
      raw: found.value?.raw,
      damage: found.damage,
    };
  }

  /** Finds a team by its name or by the name of its folder. Throws `Retry` while its config is being written. */
  async tryFind(team: string): Promise<TeamPlace | undefined> {
    for (const folder of foldersOf(team).reverse()) {
      const place = await this.tryReadAt(folder, team);
      if (place?.damage) return { ...place, name: team, folders: foldersOf(team) };
      // Different names can map to the same folder, and a similar name must not reach another team.
      if (place && (place.name === team || listedFoldersOf(place).includes(team))) return place;
      if (place && folder === toFileName(team)) return undefined;
    }
    const home = toFileName(team);
    const info = await namingTeam(team, this.context.storage.stat(this.context.paths.team(home)));
    return info?.kind === 'folder' ? { name: team, folders: [home], home } : undefined;
  }

  /** The config as this store last read or wrote it, if that is still cached. Do not change it. */
  lastSeen(team: string): TeamConfig | undefined {
    return foldersOf(team).flatMap((folder) => this.cache.get(folder)?.config ?? [])[0];
  }

  find(team: string, options: WaitOptions = {}): Promise<TeamPlace | undefined> {
    return this.context.locker.settle(options, () => this.tryFind(team));
  }

  async locate(team: string, options: WaitOptions = {}): Promise<TeamPlace> {
    const place = await this.find(team, options);
    if (!place) throw await this.notFound(team);
    return place;
  }

  async read(team: string, options: WaitOptions = {}): Promise<TeamConfig> {
    return cloneJson(this.configOf(await this.locate(team, options)));
  }

  /**
   * Changes a config under its lock. `edit` gets the file's raw JSON and the config that was read from it. It returns
   * the new JSON, or `undefined` to leave the file as it is.
   */
  async change(
    team: string,
    edit: (raw: JsonObject, config: TeamConfig) => JsonObject | undefined,
    options: WaitOptions = {},
  ): Promise<TeamConfig> {
    const { paths, locker, limits } = this.context;
    const place = await this.locate(team, options);
    this.configOf(place);
    const path = paths.config(place.home);
    const changed = locker.with(lockOf(path), options, async (held) => {
      const found = await this.tryRead(place.home, team, { byContent: true });
      if (!found) throw await this.notFound(team);
      if (found.damage) throw found.damage;
      const next = edit(cloneJson(found.value.raw), cloneJson(found.value.config));
      if (!next) return cloneJson(found.value.config);
      const bytes = encodeJson(path, next, limits.fileBytes, found.value.raw);
      const file = this.parse(place.home, team, bytes);
      await held.replace(path, bytes);
      // A read during the write has put the old config back in the cache.
      return cloneJson(this.cache.set(place.home, file).config);
    });
    return namingTeam(team, changed, options.signal);
  }

  /** The bytes for a config that was read from `path`, with its long numbers as they were written there. */
  encodeAsRead(path: string, config: TeamConfig): Buffer {
    return encodeJson(path, config, this.context.limits.fileBytes, this.cache.get(basename(dirname(path)))?.raw);
  }

  /** The names of the folders in `teams/` or `tasks/`, without those that are being deleted. */
  async foldersIn(parent: string): Promise<string[]> {
    const { storage } = this.context;
    const folders = [];
    for (const name of ((await storage.list(parent)) ?? []).filter(isFileName).sort()) {
      const info = await storage.stat(`${parent}/${name}`).catch((cause: unknown) => {
        if (!isFileFault(cause)) throw cause;
        this.context.warnOnce(new TeamsWarning('FILE_SKIPPED', cause.message, { cause, path: cause.path, team: name }));
      });
      if (info?.kind === 'folder') folders.push(name);
    }
    return folders;
  }

  /** The file names, without `.json`, of a team's inboxes. */
  async inboxesOf({ folders }: Pick<TeamPlace, 'folders'>): Promise<string[]> {
    const { storage, paths } = this.context;
    const names = [];
    for (const folder of folders) names.push((await storage.list(paths.inboxes(folder))) ?? []);
    return [...new Set(names.flat().flatMap((name) => stemOf(name) ?? []))].sort();
  }

  async notFound(team: string): Promise<TeamsError> {
    const { teams } = this.context.paths;
    const hint = suggestNames(team, await this.foldersIn(teams));
    return new TeamsError('TEAM_NOT_FOUND', `There is no team ${quote(team)} in ${teams}.`, { team, hint });
  }

  /** `MyTeam` and `myteam` are one folder where the file system ignores case. Its files must not be counted twice. */
  private async distinctFolders(name: string, home: string): Promise<string[]> {
    const { storage, paths } = this.context;
    const folders = foldersOf(name);
    if (folders.length === 1 || folders[0]?.toLowerCase() !== folders[1]) return folders;
    const ignoresCase = await namingTeam(name, storage.stat(join(paths.team(home), 'CONFIG.JSON')));
    return ignoresCase ? folders.slice(0, 1) : folders;
  }

  private configOf({ name, home, config, damage }: TeamPlace): TeamConfig {
    if (config) return config;
    const path = this.context.paths.config(home);
    const message = `Team ${quote(name)} has a folder but no roster: ${path} does not exist.`;
    throw (
      damage ?? new TeamsError('TEAM_NOT_FOUND', message, { path, team: name, hint: 'Create the team to give it one.' })
    );
  }

  private async tryRead(
    folder: string,
    team: string,
    { byContent = false } = {},
  ): Promise<FileRead<ConfigFile> | undefined> {
    const { storage, reader, paths } = this.context;
    const path = paths.config(folder);
    const known = this.cache.get(folder);
    const info = known?.info;
    if (known && info?.version !== undefined && !byContent && (await storage.versionsOf([path]))[0] === info.version)
      return { bytes: known.bytes, info, value: known };
    const reading = reader.tryRead(path, (bytes) => this.parse(folder, team, bytes));
    const found = await namingTeam(team, reading);
    if (found?.value) found.value.info = found.info;
    withSubject(found?.damage, { team });
    return found;
  }

  private parse(folder: string, team: string, bytes: Buffer): ConfigFile {
    const known = this.cache.get(folder);
    if (known?.bytes.equals(bytes)) return known;
    const path = this.context.paths.config(folder);
    const raw = parseJson(path, bytes);
    let skips = 0;
    const { value: config, problem } = readConfig(raw, folder, (skipped) => {
      if (++skips * SKIP_WEIGHT > mostWeight('read')) throw tooHeavy(`The invalid members of ${path}`, 'read', path);
      this.context.warnOnce(new TeamsWarning('INVALID_MEMBER', `Skipped ${skipped} in ${path}.`, { path, team }));
    });
    if (!config) throw corrupt(path, bytes, 0, problem);
    return this.cache.set(folder, { bytes, raw: raw as JsonObject, config });
  }
}
