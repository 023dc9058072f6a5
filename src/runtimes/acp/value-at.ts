import { isObject } from '../../util/objects.js';

/** What lies under a path of keys in JSON that the protocol leaves to each agent, such as `_meta`. */
export function valueAt(json: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => (isObject(value) ? value[key] : undefined), json);
}
