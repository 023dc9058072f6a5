import { TeamsError } from '../../errors.js';
import { isObject } from '../../util/objects.js';

/** A schema of any library that implements version 1 of Standard Schema, such as Zod, Valibot or ArkType. */
export interface StandardSchema<Input = unknown, Output = Input> {
  /** What the standard asks of a schema. */
  readonly '~standard': {
    /** The standard's version. */
    readonly version: 1;
    /** The schema's library. */
    readonly vendor: string;
    /** Checks a value, and converts it. */
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>;
    /** Exists only for the compiler. */
    readonly types?:
      | {
          /** What the schema accepts. */
          readonly input: Input;
          /** What it gives. */
          readonly output: Output;
        }
      | undefined;
  };
}

/** What a {@link StandardSchema} says of a value. */
export type SchemaResult<Output> =
  | {
      /** The converted value. */
      readonly value: Output;
      /** A valid value has no issues. */
      readonly issues?: undefined;
    }
  | {
      /** What is wrong with the value. */
      readonly issues: readonly {
        /** The problem, for people. */
        readonly message: string;
        /** Where in the value it lies. */
        readonly path?: readonly (PropertyKey | Readonly<Record<'key', PropertyKey>>)[] | undefined;
      }[];
    };

const MOST_ISSUES_NAMED = 5;

export function isStandardSchema(schema: unknown): boolean {
  // ArkType's schemas are functions.
  const standard: unknown = (isObject(schema) || typeof schema === 'function') && Reflect.get(schema, '~standard');
  return isObject(standard) && typeof standard.validate === 'function';
}

/** The value of a result. It throws `INVALID_INPUT` if the result has issues. */
export function validValueOf<Output>(result: SchemaResult<Output>, what: string): Output {
  if (!result.issues) return result.value;
  const problems = result.issues.slice(0, MOST_ISSUES_NAMED).map(({ message, path = [] }) => {
    const where = Array.from(path, (part) => String(typeof part === 'object' ? part.key : part)).join('.');
    return where ? `"${where}": ${message}` : message;
  });
  throw new TeamsError('INVALID_INPUT', `Invalid ${what}: ${problems.join('; ')}.`, { cause: result.issues });
}

export async function validate<Output>(schema: StandardSchema<unknown, Output>, value: unknown, what: string) {
  return validValueOf(await schema['~standard'].validate(value), what);
}

/** For the calls that cannot wait. `instead` names the one that can. */
export function validateNow<Output>(schema: StandardSchema<unknown, Output>, value: unknown, instead: string) {
  const result = schema['~standard'].validate(value);
  if (!('then' in result)) return result;
  result.then(undefined, () => undefined);
  throw new TeamsError('INVALID_INPUT', 'The schema is async.', { hint: `Use ${instead}().` });
}
