import * as z from 'zod';
import type { InboxMessage } from '../../protocol/envelope.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { toPayload, typedCallOf } from '../../protocol/messages/typed-message.js';
import { checkInput, copyJson } from '../../util/check-input.js';
import { isObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { isStandardSchema, validate, validateNow, validValueOf, type StandardSchema } from './standard-schema.js';

/** The second argument of a typed message's handler. */
export interface TypedMessageContext {
  /** Who the sender says it is. */
  from: string;
  /** The message. Its `id` stays the same if the handler runs again after a crash. */
  message: InboxMessage;
  /** Aborts when the bot is interrupted or closes. */
  signal: AbortSignal;
}

/** An element of a bot's `handlers`, made by {@link MessageDefinition.handler}. */
export interface TypedHandler {
  /** The name of the messages that it handles. */
  readonly name: string;
  /** Checks a value, runs the handler, and gives its checked reply as JSON. The bot calls it. */
  readonly run: (value: unknown, context: TypedMessageContext) => Promise<unknown>;
}

/**
 * A type of message of your own. A sender gives an `Input`, and the handler gets what the schema makes of it, a `Value`.
 * The handler returns a `ReplyInput`, and the sender gets a `Reply`.
 */
export interface MessageDefinition<Input = unknown, Value = Input, ReplyInput = unknown, Reply = ReplyInput> {
  /** The name by which a bot finds its handler. */
  readonly name: string;
  /** The schema of the value. */
  readonly schema: StandardSchema<Input, Value>;
  /** The schema of the reply. With none, a request resolves to `undefined` once it has been handled. */
  readonly reply: StandardSchema<ReplyInput, Reply> | undefined;
  /**
   * A payload for `inbox.send`, which waits for no reply. It keeps its place among the plain messages, and a bot with
   * no handler for the type gives it to `onMessage`. It throws `INVALID_INPUT` if the value does not fit.
   */
  create(value: Input): Payload;
  /** As `create`, for a schema that is async. */
  createAsync(value: Input): Promise<Payload>;
  /** The value of a message or payload of this type. It is `undefined` for another type, or a value that does not fit. */
  parse(message: InboxMessage | Payload): Value | undefined;
  /** As `parse`, for a schema that is async. */
  parseAsync(message: InboxMessage | Payload): Promise<Value | undefined>;
  /**
   * Makes a handler for a bot's `handlers`. What it returns is the reply. If it throws, a request fails at once,
   * whereas a one-way message is tried three times. After a crash, either can run again.
   */
  handler(handle: (value: Value, context: TypedMessageContext) => ReplyInput | Promise<ReplyInput>): TypedHandler;
}

export const schemaSchema = z.custom(isStandardSchema, 'expected a Standard Schema, such as one of Zod');
const messageSchema = z.custom(isObject, 'expected a message or its payload');
const argumentsSchema = z.object({
  name: z.string().min(1),
  schema: schemaSchema,
  options: z.strictObject({ reply: schemaSchema.optional() }),
});
export const definitionSchema = z.object({ name: z.string(), schema: schemaSchema, reply: schemaSchema.optional() });

// A send applies the store's own limit. This one only keeps the copy within the stack.
export const MOST_DEPTH = 1000;

export const valueTitle = (name: string) => `value of a ${quote(name)} message`;
export const replyTitle = (name: string) => `reply to a ${quote(name)} message`;

/**
 * What is sent for a value: the schema's input, as JSON holds it, since the other side runs the schema again. The schema
 * checks a second copy, because it may change what it is given.
 */
export async function toCheckedJson(schema: StandardSchema, value: unknown, what: string): Promise<unknown> {
  const json = copyJson(value, what, MOST_DEPTH);
  await validate(schema, copyJson(json, what, MOST_DEPTH), what);
  return json;
}

/**
 * Defines a type of message, with which programs in a team call each other. A bot serves it through its `handlers`, and
 * {@link InboxClient.request} resolves to what the handler returns.
 *
 * A schema is any [Standard Schema](https://standardschema.dev), such as one of Zod, Valibot or ArkType, and may
 * transform or be async. Both sides check the value and the reply. The schema's input travels as JSON, and the receiver
 * gets its output. So a date needs a schema that accepts its JSON form, such as `z.coerce.date()`.
 *
 * @example
 * ```ts
 * const lint = defineMessage('lint', z.object({ path: z.string() }), { reply: z.object({ problems: z.number() }) });
 * const handler = lint.handler(({ path }) => ({ problems: path.endsWith('.ts') ? 0 : 1 }));
 * await new Teammate({ store, team: 'review', name: 'lint-bot', handlers: [handler] }).start();
 * const { problems } = await lead.inbox.request('lint-bot', lint, { path: 'a.ts' });
 * ```
 */
export function defineMessage<Input, Value, ReplyInput = unknown, Reply = undefined>(
  name: string,
  schema: StandardSchema<Input, Value>,
  options: {
    /** The schema of the reply. Default: none, and a request resolves to `undefined` once its handler has ended. */
    reply?: StandardSchema<ReplyInput, Reply> | undefined;
  } = {},
): MessageDefinition<Input, Value, ReplyInput, Reply> {
  checkInput(argumentsSchema, { name, schema, options }, 'message definition');
  const { reply } = options;
  const what = valueTitle(name);
  const callIn = (message: InboxMessage | Payload) => {
    checkInput(messageSchema, message, 'message');
    const call = typedCallOf('payload' in message ? message.payload : message);
    return call?.name === name ? call : undefined;
  };
  return {
    name,
    schema,
    reply,
    create(value) {
      validValueOf(validateNow(schema, copyJson(value, what, MOST_DEPTH), 'createAsync'), what);
      return toPayload({ type: 'sdk_message', name, value: copyJson(value, what, MOST_DEPTH) });
    },
    async createAsync(value) {
      return toPayload({ type: 'sdk_message', name, value: await toCheckedJson(schema, value, what) });
    },
    parse(message) {
      const call = callIn(message);
      const result = call && validateNow(schema, call.value, 'parseAsync');
      return result && !result.issues ? result.value : undefined;
    },
    async parseAsync(message) {
      const call = callIn(message);
      const result = call && (await schema['~standard'].validate(call.value));
      return result && !result.issues ? result.value : undefined;
    },
    handler(handle) {
      checkInput(z.function(), handle, 'handler');
      const run: TypedHandler['run'] = async (value, context) => {
        const answer = await handle(await validate(schema, value, what), context);
        const isAwaited = typedCallOf(context.message.payload)?.type === 'sdk_request';
        return reply && isAwaited ? toCheckedJson(reply, answer, replyTitle(name)) : undefined;
      };
      return { name, run };
    },
  };
}
