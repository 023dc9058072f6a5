import * as z from 'zod';
import { messageOf } from '../../../errors.js';
import { MOST_DEPTH, schemaSchema, toCheckedJson } from '../../../inbox/request/define-message.js';
import { validate, validateNow, validValueOf, type StandardSchema } from '../../../inbox/request/standard-schema.js';
import type { Task } from '../../../protocol/task-file.js';
import { PermanentError } from '../../../tasks/permanent-error.js';
import type { NewTask } from '../../../tasks/task-input.js';
import type { NewTypedTask } from '../../../tasks/typed-task.js';
import { checkInput, copyJson } from '../../../util/check-input.js';
import type { JsonObject } from '../../../util/objects.js';
import { preview, quote } from '../../../util/text.js';
import type { TaskContext } from './task-context.js';

/** The second argument of a typed task's handler. */
export interface TypedTaskContext extends TaskContext {
  /** The task, which is claimed in the bot's name. */
  task: Task;
}

/** An element of a bot's `handlers`, made by {@link TaskDefinition.handler}. */
export interface TaskHandler {
  /** The type of the tasks that it does. */
  readonly name: string;
  /** Checks a task's input, runs the handler, and gives its checked result. The bot calls it. */
  readonly runTask: (task: Task, context: TaskContext) => Promise<unknown>;
}

/** The other fields of a typed task. Its `subject` is by default its type and the start of its input. */
export type TypedTaskFields = Omit<NewTask, 'subject' | 'type' | 'input'> &
  Partial<Record<'subject', string | undefined>>;

/** A type of task of your own. Its maker gives an `Input`, and the handler gets what the schema makes of it, a `Value`. */
export interface TaskDefinition<Input = unknown, Value = Input, Result = unknown> {
  /** The `type` of its tasks. */
  readonly name: string;
  /** The schema of the input. */
  readonly schema: StandardSchema<Input, Value>;
  /** The schema of the result. With none, any JSON is a result. */
  readonly result: StandardSchema<Result, unknown> | undefined;
  /** A task for `tasks.ensure` or `createMany`. It throws `INVALID_INPUT` if the input does not fit. */
  create<const Key extends string>(
    input: Input,
    fields: TypedTaskFields & Record<'key', Key>,
  ): NewTypedTask<Input, Result> & Record<'key', NoInfer<Key>>;
  /** A task for `tasks.create`. */
  create(input: Input, fields?: TypedTaskFields): NewTypedTask<Input, Result>;
  /** As `create`, for a schema that is async. */
  createAsync<const Key extends string>(
    input: Input,
    fields: TypedTaskFields & Record<'key', Key>,
  ): Promise<NewTypedTask<Input, Result> & Record<'key', NoInfer<Key>>>;
  /** As `create`, for a schema that is async. */
  createAsync(input: Input, fields?: TypedTaskFields): Promise<NewTypedTask<Input, Result>>;
  /** Makes a handler for a bot's `handlers`. An input or a result that does not fit gives the task up at once. */
  handler(handle: (input: Value, context: TypedTaskContext) => Result | Promise<Result>): TaskHandler;
}

const argumentsSchema = z.object({
  name: z.string().min(1),
  schema: schemaSchema,
  options: z.strictObject({ result: schemaSchema.optional() }),
});

/** JSON Schema has no flags, and a pattern without its `i` or `u` would refuse results that are right. */
function dropFlaggedPatterns({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: JsonObject }): void {
  const patterns = zodSchema._zod.def.checks?.map(({ _zod }) => (_zod.def as { pattern?: RegExp }).pattern);
  if (!patterns?.some((pattern) => pattern?.flags)) return;
  delete jsonSchema.pattern;
  delete jsonSchema.allOf;
}

/** By Standard JSON Schema. Where a library does not implement it, an agent is still asked for JSON. */
function jsonSchemaOf(schema: StandardSchema): JsonObject {
  const { jsonSchema } = schema['~standard'] as { jsonSchema?: { input(options: object): JsonObject } };
  const isZod = schema['~standard'].vendor === 'zod';
  const libraryOptions = isZod ? { unrepresentable: 'any', override: dropFlaggedPatterns } : undefined;
  return { ...jsonSchema?.input({ target: 'draft-2020-12', libraryOptions }) };
}

function giveUp(cause: unknown): never {
  throw new PermanentError(messageOf(cause), { cause });
}

/**
 * Defines a type of task. Each task stores the JSON Schema of its result, and whoever completes it is held to that. What
 * JSON Schema cannot say, such as a `refine`, binds only the definition's own handlers. If your schema library gives no
 * JSON Schema, pass one to `create` as `resultSchema`.
 *
 * @example
 * ```ts
 * const review = defineTask('review', z.object({ path: z.string() }), { result: z.object({ problems: z.number() }) });
 * const ended = await tasks.waitFor(await tasks.create(review.create({ path: 'a.ts' })));
 * if (ended.outcome === 'completed') console.log(ended.task.result.problems);
 * ```
 */
export function defineTask<Input, Value, Result = unknown>(
  name: string,
  schema: StandardSchema<Input, Value>,
  options: {
    /** The schema of the result. */
    result?: StandardSchema<Result, unknown> | undefined;
  } = {},
): TaskDefinition<Input, Value, Result> {
  checkInput(argumentsSchema, { name, schema, options }, 'task definition');
  const { result } = options;
  const resultSchema = result && jsonSchemaOf(result);
  const what = `input of a ${quote(name)} task`;
  const taskOf = <Fields extends TypedTaskFields>(input: Input, fields: Fields | undefined) => ({
    ...(fields as Fields),
    subject: fields?.subject ?? (input === undefined ? name : preview(`${name} ${JSON.stringify(input)}`)),
    type: name,
    input,
    resultSchema: fields?.resultSchema ?? resultSchema,
  });
  return {
    name,
    schema,
    result,
    create<Fields extends TypedTaskFields>(input: Input, fields?: Fields) {
      validValueOf(validateNow(schema, copyJson(input, what, MOST_DEPTH), 'createAsync'), what);
      return taskOf(copyJson(input, what, MOST_DEPTH), fields);
    },
    async createAsync<Fields extends TypedTaskFields>(input: Input, fields?: Fields) {
      return taskOf((await toCheckedJson(schema, input, what)) as Input, fields);
    },
    handler(handle) {
      checkInput(z.function(), handle, 'handler');
      const runTask: TaskHandler['runTask'] = async (task, context) => {
        const input = await validate(schema, copyJson(task.input, what, MOST_DEPTH), what).catch(giveUp);
        const answer = await handle(input, { ...context, task });
        return result ? toCheckedJson(result, answer, `result of task ${task.id}`).catch(giveUp) : answer;
      };
      return { name, runTask };
    },
  };
}
