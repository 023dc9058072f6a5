import { isObject, type JsonObject } from '../util/objects.js';

/** One of the SDK's own values, with keys in the style of the tools. It must hold no user's JSON, whose keys stay. */
export function inSnakeCase(value: object): JsonObject {
  return Object.fromEntries(
    Object.entries(value).map(([key, each]: [string, unknown]) => [
      key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
      isObject(each) ? inSnakeCase(each) : each,
    ]),
  );
}
