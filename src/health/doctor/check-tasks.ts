import { decode } from '../../files/json/json-file.js';
import { readReservations } from '../../files/tasks/reservations.js';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import { SDK_KEY } from '../../protocol/names.js';
import { stemOf } from '../../protocol/paths.js';
import { compareIds, taskSchema, type Task, type TaskFile } from '../../protocol/task-file.js';
import { describeIssue, isObject, type JsonObject } from '../../util/objects.js';
import { few, quote } from '../../util/text.js';
import { brokenEdges, cycles } from './check-edges.js';
import { checkFolder } from './check-folder.js';
import type { DoctorRun } from './doctor-run.js';

// The fields that Claude Code keeps. They are the keys of a record, so that the compiler reports one that is left out.
const KEPT_FIELDS: Record<keyof TaskFile, null> = {
  id: null,
  subject: null,
  description: null,
  activeForm: null,
  status: null,
  blocks: null,
  blockedBy: null,
  owner: null,
  metadata: null,
};

/** Checks a task that the SDK reads against what Claude Code accepts. */
function checkTask(run: DoctorRun, path: string, id: string, raw: JsonObject, bytes: Buffer | undefined): void {
  if (bytes && decode(bytes) !== bytes) {
    const problem = 'It starts with a BOM, so Claude Code does not see this task.';
    run.report({ code: 'WRONG_ENCODING', severity: 'fault', path, problem, cure: 'Save it as UTF-8 with no BOM.' });
  }
  const { error } = taskSchema.safeParse(raw);
  if (error ?? raw.id !== id) {
    const problem = error
      ? `Claude Code does not see this task (${describeIssue(error)}).`
      : `Its "id" is ${quote(raw.id)}, but it is found by its file's name, as ${quote(id)}.`;
    const cure = 'Mend the field in an editor. Any change to the task through the SDK mends it too.';
    run.report({ code: 'INVALID_TASK', severity: 'fault', path, problem, cure });
  }
  const unknown = Object.keys(raw).filter((key) => !Object.hasOwn(KEPT_FIELDS, key));
  if (unknown.length > 0) {
    const problem = `Claude Code erases ${few(unknown.map(quote))} at its next update of this task.`;
    run.report({ code: 'UNKNOWN_FIELD', severity: 'note', path, problem, cure: 'Keep your own data in "metadata".' });
  }
  const state = isObject(raw.metadata) ? (raw.metadata[SDK_KEY] ?? undefined) : undefined;
  if (state !== undefined && !(isObject(state) && state.v === 1)) {
    const problem = `It holds metadata.${SDK_KEY} in a form that this version does not know: its lease and result are unread.`;
    const cure = 'Upgrade agent-teams-sdk, or remove that key.';
    run.report({ code: 'UNKNOWN_VERSION', severity: 'note', path, problem, cure });
  }
}

/** The highest id that was removed or reserved; `undefined` if that cannot be known. */
async function checkHighWater(run: DoctorRun, list: TaskFolder): Promise<bigint | undefined> {
  const path = list.highWaterPath;
  return run.read(path, async () => {
    const found = await list.tryReadHighWater();
    const cure = 'Write the highest id that this list has had into it, so that no id is given out twice.';
    if (found?.damage) run.reportError(path, found.damage, cure);
    return found ? found.value : 0n;
  });
}

async function checkReservations(run: DoctorRun, list: TaskFolder): Promise<void> {
  for (const { path, unwritten, isAbandoned } of (await run.read(list.path, () => readReservations(list))) ?? []) {
    if (!isAbandoned) continue;
    const ids = few(unwritten.map(([from, to]) => (from === to ? from : `${from} to ${to}`)));
    const problem = `A call that was creating tasks stopped early. These ids may never have got their task: ${ids}.`;
    const cure = 'Create the missing tasks again, then remove this file.';
    run.report({ code: 'LEFTOVER', severity: 'note', path, problem, cure });
  }
}

/** Checks one folder of tasks. */
export async function checkTaskList(run: DoctorRun, folder: string): Promise<void> {
  const list = run.files.taskFolders.at(folder);
  const names = await checkFolder(run, list.path);
  if (names.length === 0) return;
  const tasks = new Map<string, Task | undefined>();
  for (const id of names.flatMap((name) => stemOf(name) ?? []).sort(compareIds)) {
    const path = list.pathOf(id);
    const found = await run.read(path, async () => (await list.tryRead(id)) ?? 'gone');
    if (found === 'gone') continue;
    tasks.set(id, found?.task);
    if (found?.damage)
      run.reportError(path, found.damage, 'Mend it in an editor, or move it away to free what waits for it.');
    else if (found) checkTask(run, path, id, found.raw, found.bytes);
  }
  // The high-water mark is read after the tasks, because Claude Code raises it before it removes a task's file.
  const highWater = await checkHighWater(run, list);
  await checkReservations(run, list);
  const pathOf = (id: string) => list.pathOf(id);
  for (const finding of [...brokenEdges(tasks, highWater, pathOf), ...cycles(tasks, pathOf)]) run.report(finding);
}
