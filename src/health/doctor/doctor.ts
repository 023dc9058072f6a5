import { dirname } from 'node:path';
import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import { listedFoldersOf, type TeamPlace } from '../../files/config/config-files.js';
import { openFiles, type Files } from '../../files/open-files.js';
import { lockTimeout, Retry } from '../../locking/retry.js';
import { checkName, foldersOf, toFileName } from '../../protocol/names.js';
import { STALE_MS } from '../../storage/stale-lock.js';
import { teamsIn } from '../../teams/find-teams.js';
import { checkClientOptions, internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { checkInput } from '../../util/check-input.js';
import { sleep } from '../../util/async/clock.js';
import { checkCall, type WaitOptions } from '../../util/wait-options.js';
import { checkHealth } from './check-health.js';
import { checkHooks } from './check-hooks.js';
import { checkTaskList } from './check-tasks.js';
import { checkTeam } from './check-team.js';
import { DoctorRun } from './doctor-run.js';
import type { Finding, TentativeFinding } from './finding.js';

const WRITE_TAKES_MS = 1000;

/** What {@link doctor} looks at. */
export interface DoctorOptions extends WaitOptions {
  /** Where the teams lie. */
  store: TeamStore;
  /** One team or task list. Default: all of them. */
  team?: string | undefined;
  /** A project whose hooks to check, besides the user's and those of each session's project. Default: none. */
  cwd?: string | undefined;
}

/** Reads the config in a team's folder, and reports one that is damaged or unreadable. */
async function readPlace(run: DoctorRun, folder: string): Promise<Partial<TeamPlace>> {
  const { configs, paths } = run.files;
  const path = paths.config(folder);
  const place = await run.read<Partial<TeamPlace>>(path, async () => (await configs.tryReadAt(folder)) ?? {});
  if (place?.damage) run.reportError(path, place.damage);
  // With a roster that cannot be read, no inbox is known to be an orphan.
  return place ?? { damage: new TeamsError('IO_ERROR', `Cannot read ${path}.`) };
}

async function runChecks(
  files: Files,
  { team, cwd }: Omit<DoctorOptions, 'store'>,
  wait: WaitOptions,
): Promise<DoctorRun> {
  const { configs, paths } = files;
  const run = new DoctorRun(files, wait);
  const foldersIn = async (path: string) => (await run.read(path, () => configs.foldersIn(path))) ?? [];
  let teams = await foldersIn(paths.teams);
  let lists = await foldersIn(paths.tasks);
  if (team !== undefined) {
    // A config that cannot be read is a finding below.
    const place = await configs.find(team, wait).catch(() => ({ name: team, folders: foldersOf(team) }));
    const wanted = place ? listedFoldersOf(place) : [toFileName(team)];
    teams = teams.filter((folder) => wanted.includes(folder));
    lists = lists.filter((folder) => wanted.includes(folder));
    if (teams.length + lists.length + run.findings.length === 0) throw await configs.notFound(team);
  }
  const places = await teamsIn(teams, (folder) => readPlace(run, folder));
  for (const place of places) await checkTeam(run, place);
  await checkHooks(
    run,
    places.map(({ config }) => config),
    cwd,
  );
  for (const folder of lists) await checkTaskList(run, folder);
  for (const place of places) await checkHealth(run, place.name, place);
  const owned = new Set(places.flatMap(({ name, folders }) => [...folders, ...foldersOf(name)]));
  for (const folder of lists) if (!owned.has(folder)) await checkHealth(run, folder, undefined);
  return run;
}

/** Waits for the writes that a run met, and returns the folders in which one is still going on. */
async function waitForWrites({ files: { storage, locker }, heldLocks, wait }: DoctorRun, folders: Set<string>) {
  await sleep(storage.clock, WRITE_TAKES_MS, wait.signal);
  const busy = new Set<string>();
  for (const [path, identity] of heldLocks) {
    if (!folders.has(dirname(path))) continue;
    const isOver = async () => {
      const info = await storage.stat(path);
      const isLive = info?.identity === identity && storage.clock.now() - info.modifiedAt <= STALE_MS;
      if (isLive) throw new Retry(lockTimeout(path));
    };
    await locker.settle(wait, isOver).catch(() => busy.add(dirname(path)));
    wait.signal?.throwIfAborted();
  }
  return busy;
}

const keyOf = ({ code, path, fingerprint }: TentativeFinding) => JSON.stringify([code, path, fingerprint]);

/** Checks again if a write in progress could explain a finding. An edge, for example, is written to two files in turn. */
async function confirmed(first: DoctorRun, again: () => Promise<DoctorRun>): Promise<TentativeFinding[]> {
  const tentative = first.findings.filter(({ fingerprint }) => fingerprint !== undefined);
  if (tentative.length === 0) return first.findings;
  const busy = await waitForWrites(first, new Set(tentative.map(({ path }) => dirname(path))));
  const second = await again();
  for (const folder of busy) second.reportBusy(folder);
  const before = new Set(tentative.filter(({ path }) => !busy.has(dirname(path))).map(keyOf));
  return second.findings.filter((finding) => finding.fingerprint === undefined || before.has(keyOf(finding)));
}

/**
 * Finds what is damaged, stuck or about to be lost under a store's root, faults first. It changes nothing and takes no
 * lock, so it is safe beside a running Claude Code; it waits for a write in progress, and does not report it.
 *
 * @example
 * ```ts
 * for (const { path, problem, cure } of await doctor({ store })) console.log(`${path}: ${problem} ${cure}`);
 * ```
 */
export async function doctor(options: DoctorOptions): Promise<Finding[]> {
  checkClientOptions('doctor', options, ['cwd', 'signal', 'timeoutMs']);
  const { storage, paths, limits, locker } = internalsOf(options.store);
  const team = options.team === undefined ? undefined : checkName(options.team, 'team');
  const { cwd } = checkInput(z.object({ cwd: z.string().optional() }), options, 'doctor options');
  const wait = checkCall({ signal: options.signal, timeoutMs: options.timeoutMs });
  // The doctor opens the same storage with readers that never warn. The store's own readers would warn of what the
  // doctor reports as a finding, and the user would hear it twice.
  const files = openFiles(storage, {
    root: paths.root,
    limits,
    lockTimeoutMs: locker.timeoutMs,
    warn: () => undefined,
  });
  const checkAll = () => runChecks(files, { team, cwd }, wait);
  const findings = (await confirmed(await checkAll(), checkAll)).map(({ fingerprint, ...finding }) => finding);
  // An unreadable path can fail more than one kind of read.
  const distinct = [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
  return distinct.sort((a, b) => Number(a.severity === 'note') - Number(b.severity === 'note'));
}
