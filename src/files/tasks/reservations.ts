// The high-water mark cannot tell an id whose task is still to come from one whose task was wiped. So whoever reserves
// ids also keeps a record of those that have no file yet. It is written before the mark, and removed after the last task.
import { join } from 'node:path';
import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { Retry } from '../../locking/retry.js';
import { livenessOf, basicIdentityOfThisProcess } from '../../platform/identity/process-identity.js';
import { isNumericId } from '../../protocol/task-file.js';
import { processIdentitySchema } from '../../protocol/team-config.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { parseJson } from '../json/json-file.js';
import type { TaskFolder } from './task-folder.js';

const RECORD_NAME = /^\.reserved-\d+$/;
// A writer renews its record with each part. Between two parts it waits for the list's lock, by default for up to 15 s.
const ABANDONED_MS = 30_000;

const idSchema = z.string().max(100).refine(isNumericId);
const recordSchema = z.object({
  v: z.literal(1),
  process: processIdentitySchema,
  /** Missing once the writer has given up. */
  renewedAt: z.number().optional(),
  /** The first and the last id of each run of ids. */
  unwritten: z.array(z.tuple([idSchema, idSchema])),
});

/** The ids that one call has reserved, as its writer keeps track of them. */
export class OwnReservation {
  readonly path: string;
  private readonly process = basicIdentityOfThisProcess();
  private readonly isWritten: boolean[];

  constructor(
    private readonly list: TaskFolder,
    private readonly first: bigint,
    count: number,
  ) {
    this.path = join(list.path, `.reserved-${first}`);
    this.isWritten = new Array<boolean>(count).fill(false);
  }

  /** Writes the record, and then raises the high-water mark. Needs the list's lock. */
  async begin(held: HeldLocks): Promise<void> {
    await this.renew(held);
    try {
      await this.list.reserve(held, this.first + BigInt(this.isWritten.length - 1));
    } catch (error) {
      // The ids are free for other tasks, so the record must not speak for them.
      await held.remove(this.path).catch(() => undefined);
      throw error;
    }
  }

  noteWritten(id: string): void {
    this.isWritten[Number(BigInt(id) - this.first)] = true;
  }

  /** Brings the record up to date, and removes it once every task is written. Needs the list's lock. */
  renew(held: HeldLocks): Promise<void> {
    if (!this.isWritten.includes(false)) return held.remove(this.path);
    return held.replace(this.path, this.encode(this.list.context.storage.clock.now()));
  }

  /** Tells others that the remaining tasks will not come. If that fails too, they learn it from the record's age. */
  async abandon(): Promise<void> {
    const { storage } = this.list.context;
    const ending = this.isWritten.includes(false)
      ? storage.replace(this.path, this.encode())
      : storage.remove(this.path);
    await ending.catch(() => undefined);
  }

  private encode(renewedAt?: number): Buffer {
    const unwritten = [];
    for (let from = this.isWritten.indexOf(false); from >= 0;) {
      const next = this.isWritten.indexOf(true, from);
      const end = next < 0 ? this.isWritten.length : next;
      unwritten.push([from, end - 1].map((offset) => String(this.first + BigInt(offset))));
      from = this.isWritten.indexOf(false, end);
    }
    return Buffer.from(JSON.stringify({ v: 1, process: this.process, renewedAt, unwritten }));
  }
}

/** Ids that had no file when their record was last written. A task's file, where there is one, overrules this. */
export interface Reservation {
  path: string;
  unwritten: [string, string][];
  isAbandoned: boolean;
}

export async function readReservations(list: TaskFolder): Promise<Reservation[]> {
  const { storage, limits } = list.context;
  const reservations = [];
  for (const name of ((await storage.list(list.path)) ?? []).filter((each) => RECORD_NAME.test(each))) {
    const path = join(list.path, name);
    const file = await storage.read(path, limits.fileBytes);
    if (!file) continue;
    const { data } = recordSchema.safeParse(parseJson(path, file.bytes));
    if (!data) continue;
    const age = Math.abs(storage.clock.now() - (data.renewedAt ?? -Infinity));
    const isAbandoned = age > ABANDONED_MS || livenessOf(data.process) === 'dead';
    reservations.push({ path, unwritten: data.unwritten, isAbandoned });
  }
  return reservations;
}

export function reservationOf(id: string, reservations: Reservation[]): Reservation | undefined {
  const covers = ([from, to]: [string, string]) => BigInt(from) <= BigInt(id) && BigInt(id) <= BigInt(to);
  return isNumericId(id) ? reservations.find(({ unwritten }) => unwritten.some(covers)) : undefined;
}

export function neverCreated(taskId: string, { path }: Reservation): TeamsError {
  const message = `Task ${taskId} was not created: the call that reserved its id failed, or its process stopped.`;
  return new TeamsError('TASK_NOT_FOUND', message, {
    path,
    taskId,
    hint: 'Create the task again, and use its new id.',
  });
}

/** Throws `Retry` if one of these tasks is still to be written, and `TASK_NOT_FOUND` if it never will be. */
export async function refuseUnwritten(list: TaskFolder, ids: string[]): Promise<void> {
  const hasFile = async (id: string) => (await list.context.storage.stat(list.pathOf(id))) !== undefined;
  let reservations: Reservation[] | undefined;
  for (const taskId of ids.filter((id) => idSchema.safeParse(id).success)) {
    if (await hasFile(taskId)) continue;
    const reservation = reservationOf(taskId, (reservations ??= await readReservations(list)));
    if (!reservation || (await hasFile(taskId))) continue;
    if (reservation.isAbandoned) throw neverCreated(taskId, reservation);
    const message = `Gave up waiting for task ${taskId}, which another call is still creating.`;
    throw new Retry(new TeamsError('TIMEOUT', message, { path: reservation.path, taskId, hint: 'Try again.' }));
  }
}

/**
 * Waits until none of these tasks is still to be written. An edge must not be written sooner, since Claude Code takes a
 * blocker with no file for done. The wait needs no default limit: it ends when the writer stops making progress.
 */
export function waitUntilWritten(list: TaskFolder, ids: string[], options: WaitOptions): Promise<void> {
  const { signal, timeoutMs = Infinity } = options;
  return list.context.locker.settle({ signal, timeoutMs }, () => refuseUnwritten(list, ids));
}
