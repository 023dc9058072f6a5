// How the types of a definition reach the tasks that are made from it, and the waits for them.
import type { Task } from '../protocol/task-file.js';
import type { NewTask } from './task-input.js';

/** A task to create, as the `create` of a `defineTask` gives it. */
export interface NewTypedTask<Input = unknown, Result = unknown> extends NewTask {
  /** The name of its definition. */
  type: string;
  /** What it is to work on. */
  input: Input;
  /** Exists only for the compiler. */
  readonly '~result'?: Result;
}

/** A task of a `defineTask`. Its input and result are stored as they were given, before any conversion by a schema. */
export interface TypedTask<Input = unknown, Result = unknown> extends Task {
  /** The name of its definition. */
  type: string;
  /** What it is to work on. */
  input: Input;
  /** Its result, once it has one. */
  result?: Result;
}

/** The task that is made from `Spec`. */
export type TaskFrom<Spec, Plain = Task> = '~result' extends keyof Spec
  ? Spec extends NewTypedTask<infer Input, infer Result>
    ? TypedTask<Input, Result> & Omit<Plain, keyof Task>
    : Plain
  : Plain;

/** A task once it is completed, when a typed one has its result. */
export type Completed<Given> = Given extends TypedTask<unknown, infer Result> ? Given & Record<'result', Result> : Task;

export type KeyedTask = NewTask & Record<'key', string>;

/** The tasks that are made from a graph, by key. */
export type TasksByKey<Spec extends KeyedTask, Plain = Task> = { [Each in Spec as Each['key']]: TaskFrom<Each, Plain> };

type UnknownKeys<Spec> = Spec extends unknown ? Exclude<keyof Spec, keyof NewTypedTask | 'key'> : never;

/** New tasks with keys. The compiler would let a misspelt field pass in a type that it infers. */
export type Graph<Spec> = readonly Spec[] & readonly Partial<Record<UnknownKeys<Spec>, never>>[];
