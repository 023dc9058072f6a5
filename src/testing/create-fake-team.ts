import { AssertionError } from 'node:assert';
import * as z from 'zod';
import { TeamsError, type TeamsWarning } from '../errors.js';
import { suggestMembers } from '../protocol/members.js';
import { checkName } from '../protocol/names.js';
import type { Step } from '../storage/driver.js';
import { internalsOf, storeOn } from '../teams/store-internals.js';
import { checkInput, mergeOptions } from '../util/check-input.js';
import { quote } from '../util/text.js';
import { copyTeam } from './copy-team.js';
import { diskEnvironment, memoryEnvironment, type FakeEnvironment } from './fake-environment.js';
import { checkOptions, type FakeTeamOptions, type Settings } from './fake-team-options.js';
import { fakeTeamsByStorage, FakeTeamState } from './fake-team-state.js';
import type { FakeTeam, ReplayableFakeTeam } from './fake-team.js';
import { FaultInjector } from './faults.js';
import { FakeProcess } from './fake-process.js';
import { Killer } from './kill-member.js';
import { createTeam, leadNameOf, populate } from './populate.js';
import { Replay } from './replay/replay.js';
import { rewind } from './replay/rewind.js';
import { StoreReaders } from './replay/store-readers.js';
import { Scheduler } from './scheduler.js';
import { ClaudeLead } from './stand-ins/claude-lead.js';
import { namesAndTypes } from './team-files.js';
import { takeSnapshot } from './team-snapshot.js';
import { describeFilter, describeMessages, describeTasks, messageMatcher, taskMatcher } from './wait-filters.js';

type Observing = 'messages' | 'waitForMessage' | 'waitForTask' | 'expectMessage' | 'expectNoMessage';

function observe(state: FakeTeamState): Pick<FakeTeam, Observing> {
  const { arrivals } = state;
  const arrived = () => describeMessages('Messages that did arrive', arrivals.messages);
  const messages: FakeTeam['messages'] = (filter = {}) => {
    arrivals.recordAll();
    return arrivals.messages.filter(messageMatcher(filter));
  };
  return {
    messages,
    async waitForMessage(first = {}, second = {}) {
      const { count = 1, timeoutMs, signal, ...filter } = mergeOptions(first, second);
      checkInput(z.int().positive(), count, 'count');
      const matches = messageMatcher(filter);
      const wanted = `${count === 1 ? 'a message' : `${count} messages`} like ${describeFilter(filter)}`;
      return state.until(
        () => arrivals.messages.filter(matches)[count - 1],
        () => [wanted, arrived()],
        { timeoutMs, signal },
      );
    },
    async waitForTask(first = {}, second = {}) {
      const { timeoutMs, signal, ...filter } = mergeOptions(first, second);
      const matches = taskMatcher(filter);
      const wanted = `a task like ${describeFilter(filter)}`;
      return state.until(
        () => arrivals.tasks.find(matches),
        () => [wanted, describeTasks(arrivals.tasks)],
        { timeoutMs, signal },
      );
    },
    expectMessage(filter = {}) {
      const found = messages(filter);
      if (found[0] && found.length === 1) return found[0];
      const problem = `Expected one message like ${describeFilter(filter)}, but there are ${found.length}.`;
      throw new AssertionError({ message: `${problem}\n${arrived()}` });
    },
    expectNoMessage(filter = {}) {
      const found = messages(filter);
      if (found.length === 0) return;
      const problem = `Expected no message like ${describeFilter(filter)}.`;
      throw new AssertionError({ message: `${problem}\n${describeMessages('These match', found)}` });
    },
  };
}

export function fakeTeamIn(environment: FakeEnvironment, settings: Settings): ReplayableFakeTeam {
  const { copyOf, history } = settings;
  const team = settings.team ?? history?.[0]?.team;
  const files = copyOf === undefined ? createTeam(environment, { ...settings, team }) : copyTeam(environment, copyOf);
  populate(files, settings);
  if (history) rewind(files, history);
  const state = new FakeTeamState(files, settings.generation, settings.timeoutMs, settings.pollMs);
  const readers = new StoreReaders();
  const replay = new Replay(state, readers, history);
  const faults = new FaultInjector(state, async (name) => {
    state.checkOpen();
    await killer.kill(checkName(name, 'The member'));
  });
  const warnings: TeamsWarning[] = [];

  const before: Step = (operation, path) => {
    readers.noteOperation();
    faults.throwIfWriteShouldFail(operation, path);
    if (operation === 'rename' || operation === 'remove') state.arrivals.record(path);
  };
  const step: Step = (operation, path) =>
    environment.scheduler ? environment.scheduler.step().then(() => before(operation, path)) : before(operation, path);
  const openStore = (options?: Parameters<FakeTeam['openStore']>[0], owner?: FakeProcess) => {
    const guarded: Step = (operation, path) => {
      const guard = () => owner?.guard(operation, path);
      void guard();
      return step(operation, path)?.then(guard);
    };
    const onWarning = options?.onWarning ?? ((warning: TeamsWarning) => void warnings.push(warning));
    const store = storeOn(
      (given) => readers.follow(environment.storage(guarded, given, owner?.clock(environment.clock))),
      {
        ...options,
        onWarning: (warning) => (owner?.isKilled ? undefined : onWarning(warning)),
        root: environment.root,
      },
    );
    fakeTeamsByStorage.set(internalsOf(store).storage, state);
    // A bot or a lead would take such an error for trouble with its files, and try again.
    if (!owner) internalsOf(store).scriptFailure = () => state.failureSignal();
    internalsOf(store).openProcess = (name, agent) => {
      const opened = new FakeProcess(name, agent);
      owner?.hosted.push(opened);
      killer.processes.push(opened);
      return openStore(options, opened);
    };
    return store;
  };
  const store = openStore();
  const killer: Killer = new Killer(
    internalsOf(store),
    files.team,
    new ClaudeLead(state, leadNameOf(files), settings.connected),
  );

  const close = async () => {
    if (state.isClosed) return;
    state.isClosed = true;
    faults.end();
    // A bot or a lead that a failed test left running would keep the test's process alive.
    for (const each of killer.processes) if (each.agent.isRunning()) void each.kill();
    await killer.lead.stopAllWithoutWaiting();
    state.arrivals.recordAll();
    environment.dispose();
    state.throwFailure();
  };

  state.arrivals.recordAll();
  return {
    team: files.team,
    root: environment.root,
    fs: environment.fs,
    store,
    warnings,
    get lead() {
      return killer.lead;
    },
    ...(settings.connected && { handOvers: killer.lead.handOvers }),
    faults,
    member(name) {
      const { lead } = killer;
      const names = lead.teammateNames();
      if (names.includes(name)) return lead.teammate(name);
      const roster = files.members();
      const teammates = namesAndTypes(names.map((name) => roster.find((member) => member.name === name) ?? { name }));
      const hint = name === lead.name ? 'Its stand-in is `fake.lead`.' : suggestMembers(name, teammates);
      throw new TeamsError('MEMBER_NOT_FOUND', `${quote(name)} is no teammate in the fake team. ${hint}`);
    },
    openStore: (options) => openStore(options),
    ...observe(state),
    replay: (options) => replay.run(options),
    snapshot: () => takeSnapshot(files),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/**
 * Makes a team for a test, with stand-ins for Claude Code. By default it is in memory, which needs the package `memfs`.
 * Each such team has a file system of its own, so any number can run at once.
 *
 * @example
 * ```ts
 * const fake = await createFakeTeam({ members: ['alice'] });
 * fake.member('alice').start({ onMessage: () => 'pong' });
 * await fake.lead.send('alice', 'ping');
 * await fake.waitForMessage({ from: 'alice', body: 'pong' });
 * await fake.close();
 * ```
 */
export async function createFakeTeam(options: FakeTeamOptions = {}): Promise<ReplayableFakeTeam> {
  const settings = checkOptions(options);
  const scheduler = settings.seed === undefined ? undefined : new Scheduler(settings.seed);
  const environment = settings.onDisk
    ? diskEnvironment(settings.root)
    : await memoryEnvironment(scheduler, settings.fakeTimers);
  try {
    return fakeTeamIn(environment, settings);
  } catch (error) {
    environment.dispose();
    throw error;
  }
}
