// The promise to programs written against 0.1.0. Nothing here is a snapshot, so `--update` cannot accept a break.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ts from 'typescript';
import { describe, expect, it } from 'vitest';
import { exportsOf, findBreaks } from './compare-declarations.js';
import { compile } from './compile.js';

const RELEASED = resolve('test/release/0.1.0/declarations');
const ENTRIES = ['', '/hooks', '/testing'];
const releasedFile = (entry) => join(RELEASED, entry, 'index.d.ts');

function breaksIn(folder, extension, texts) {
  const pairs = ENTRIES.map((entry) => [releasedFile(entry), join(resolve(folder), entry, `index.${extension}`)]);
  return findBreaks(compile(pairs.flat(), texts).program, pairs);
}

it.each(['d.ts', 'd.cts'])('the %s files keep all that 0.1.0 declared', (extension) => {
  expect(breaksIn('dist', extension)).toEqual([]);
});

it.each(ENTRIES)('agent-teams-sdk%s has every value of 0.1.0, through import and require', (entry) => {
  const values = [...exportsOf(compile([releasedFile(entry)]).program, releasedFile(entry))]
    .filter(([, symbol]) => symbol.flags & ts.SymbolFlags.Value)
    .map(([name]) => name);
  expect(values).not.toEqual([]);
  for (const load of ['import', 'require']) {
    const source = `Promise.resolve(${load}('agent-teams-sdk${entry}')).then((all) => console.log(Object.keys(all).join(' ')))`;
    const names = execFileSync(process.execPath, ['-e', source], { encoding: 'utf8' }).trim().split(' ');
    expect(names).toEqual(expect.arrayContaining(values));
  }
});

describe('the comparison', () => {
  /** The breaks in a copy of 0.1.0's declarations in which one text is replaced. */
  function breaksAfter(text, replacement) {
    const folder = `${RELEASED}-changed`;
    const files = readdirSync(RELEASED, { recursive: true })
      .filter((name) => name.endsWith('.d.ts'))
      .map((name) => [join(folder, name), readFileSync(join(RELEASED, name), 'utf8').replace(/\s+/g, ' ')]);
    expect(files.filter(([, source]) => source.includes(text))).toHaveLength(1);
    return breaksIn(folder, 'd.ts', new Map(files.map(([name, source]) => [name, source.replace(text, replacement)])));
  }

  it.each([
    ['a removed export', ', toSlug }', ' }', 'toSlug is no longer exported'],
    ['a removed method', 'taskLists(): Promise<string[]>;', '', 'TeamStore.taskLists is gone'],
    ['a removed option', 'takeOver?: boolean;', '', 'TeamLeadOptions.takeOver is gone'],
    ['a removed inline option', '{ force?: boolean; }', '{ other?: 1 }', 'TeamStore.delete(options).force is gone'],
    ['a new required option', 'interface NewTask {', '$& due: number;', 'NewTask.due is new and required'],
    ['a new required field in a result', 'interface Finding {', '$& team: string;', 'Finding.team is new and required'],
    ['an option that became required', 'takeOver?:', 'takeOver:', 'TeamLeadOptions.takeOver is now required'],
    ['a result that became optional', 'attach: string', 'attach?: string', 'SpawnedTeammate.attach is now optional'],
    ['a widened result', 'attach: string', '$& | null', 'SpawnedTeammate.attach may now be null'],
    ['a changed result', 'Promise<number>', 'Promise<string>', 'InboxClient.archive() was number, and is now string'],
    ['a narrowed parameter', 'names?: string | ', 'names?: ', 'TeamLead.waitForIdle(names) lost the case string'],
    ['a new required parameter', 'taskLists(', '$&team: string', 'TeamStore.taskLists requires more arguments'],
    ['a callback that is given less', ', context: TaskContext', '', 'TeammateOptions.onTask has fewer parameters'],
    ['a union that shrank', '"gone" | ', '', 'MessageStatus lost the case "gone"'],
    ['a lost base class', ' extends EventEmitter<TeamWatcherEvents>', '', 'TeamWatcher lost its base class'],
    ['a widened Payload', 'type Payload =', '$& { type: "new" } |', 'Payload may not gain a case'],
    [
      'a widened StructuredMessage',
      'type StructuredMessage =',
      '$& { type: "new" } |',
      'StructuredMessage may not gain a case',
    ],
  ])('refuses %s', (_, text, replacement, problem) => {
    expect(breaksAfter(text, replacement)).toContain(problem);
  });

  it.each([
    ['a new error code', 'type TeamsErrorCode =', '$& "NEW" |'],
    ['a new event', 'type TeamEvent =', '$& { type: "new" } |'],
    ['a new case in a field', 'outcome: "completed"', '$& | "cancelled"'],
    ['a new optional field', 'interface TaskState {', '$& due?: number;'],
    ['an option that takes more', 'takeOver?: boolean', '$& | "ask"'],
    ['a new optional parameter', 'taskLists(', '$&options?: WaitOptions'],
    ['a new method', 'taskLists(', 'rename(team: string): void; $&'],
    ['a new overload', 'taskLists(', 'taskLists(team: string): Promise<number>; $&'],
    ['a new export', 'declare function toSlug', 'export declare const added: 1; $&'],
  ])('allows %s', (_, text, replacement) => {
    expect(breaksAfter(text, replacement)).toEqual([]);
  });
});
